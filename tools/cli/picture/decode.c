/* The one file that uses stb_image. */
#include "tools/cli/picture/decode.h"

#include <string.h>

#include "tools/cli/picture/orientation.h"

static const char *picture_format(const uint8_t *data, size_t bytes)
{
    enum { BMP_HEADER_BYTES = 18 };

    if (bytes >= 4 && memcmp(data, "\x89PNG", 4) == 0)
        return "PNG";
    if (bytes >= 3 && memcmp(data, "\xff\xd8\xff", 3) == 0)
        return "JPEG";
    /* A table's title may begin so too, but it has no NULs. */
    if (bytes >= BMP_HEADER_BYTES && memcmp(data, "BM", 2) == 0 && !data[BMP_HEADER_BYTES - 1])
        return "BMP";
    return NULL;
}

bool picture_has_magic(const void *data, size_t bytes)
{
    return picture_format(data, bytes) != NULL;
}

#ifdef INGOT_STB

#ifndef __clang_analyzer__ /* which is for our own code */
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_ONLY_BMP
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_ASSERT(condition) ((void)0)
#include <stb_image.h>

/* The decoder makes up zeros past the end of a file, so it is fed from here, where that shows. */
typedef struct {
    const char *data;
    size_t left;
    bool ran_dry;
} byte_feed;

static void feed_skip(void *context, int count)
{
    byte_feed *feed = context;
    size_t bytes = size_min((size_t)count, feed->left);

    feed->data += bytes;
    feed->left -= bytes;
}

static int feed_read(void *context, char *buffer, int count)
{
    byte_feed *feed = context;
    int bytes = (int)size_min((size_t)count, feed->left);

    memcpy(buffer, feed->data, (size_t)bytes);
    feed->ran_dry |= count && !bytes;
    feed_skip(feed, bytes);
    return bytes;
}

static int feed_has_ended(void *context)
{
    return !((byte_feed *)context)->left;
}

ingot_status picture_decode(arena_call *memory, const void *data, size_t bytes, picture *result)
{
    static const stbi_io_callbacks callbacks = {feed_read, feed_skip, feed_has_ended};
    byte_feed feed = {data, bytes, false};
    int height = 0;
    int width = 0;

    /* Our copy comes first, so that the memory limit is met before the decoder takes as much. */
    *result = (picture){0};
    if (stbi_info_from_callbacks(&callbacks, &feed, &width, &height, NULL)) {
        *result = (picture){.height = (size_t)llabs(height), .width = (size_t)llabs(width)};
        TRY(picture_allocate(memory, result));
    }
    feed = (byte_feed){data, bytes, false};

    uint8_t *pixels =
        stbi_load_from_callbacks(&callbacks, &feed, &width, &height, NULL, PIXEL_BYTES);
    picture stored = {pixels, (size_t)height, (size_t)width};
    bool is_whole = pixels && !feed.ran_dry && height && width && stored.height == result->height &&
                    stored.width == result->width;
    if (is_whole)
        orientation_undo(orientation_of(data, bytes), &stored, result);
    stbi_image_free(pixels);
    if (is_whole)
        return INGOT_OK;
    if (feed.ran_dry || (!pixels && !feed.left && strcmp(stbi_failure_reason(), "outofdata") == 0))
        return FAIL(memory->error, INGOT_BAD_INPUT, "the %s file is cut short",
                    picture_format(data, bytes));
    return FAIL(memory->error, INGOT_BAD_INPUT, "a damaged or unusual %s file (%s)",
                picture_format(data, bytes), pixels ? "no pixels" : stbi_failure_reason());
}

#else

ingot_status picture_decode(arena_call *memory, const void *data, size_t bytes, picture *result)
{
    *result = (picture){0};
    return FAIL(memory->error, INGOT_UNSUPPORTED,
                "a %s file, and this build reads no pictures; the package libstb-dev turns that on",
                picture_format(data, bytes));
}

#endif
