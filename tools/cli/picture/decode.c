/* The one file that uses stb_image. */
#include "tools/cli/picture/decode.h"

#include <stdlib.h>

#include "tools/cli/picture/orientation.h"
#include "tools/cli/picture/outline.h"

bool picture_has_magic(const void *data, size_t bytes)
{
    return picture_format_of(data, bytes) != NULL;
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
#define STBI_MALLOC(bytes) \
    calloc(1, bytes) /* what a damaged file leaves out is not left to chance */
#define STBI_REALLOC realloc
#define STBI_FREE free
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

static const stbi_io_callbacks feed_callbacks = {feed_read, feed_skip, feed_has_ended};

/* Its sides as they are stored, or none if the header is bad. */
static picture measure_picture(const void *data, size_t bytes)
{
    int height = 0;
    int width = 0;

    if (!stbi_info_from_callbacks(&feed_callbacks, &(byte_feed){data, bytes, false}, &width,
                                  &height, NULL))
        return (picture){0};
    return (picture){.height = (size_t)llabs(height), .width = (size_t)llabs(width)};
}

/* Fills a measured picture, or adds to the outline why it cannot. */
static void decode_pixels(byte_feed feed, picture_outline *outline, picture *result)
{
    int height = 0;
    int width = 0;
    uint8_t *pixels =
        stbi_load_from_callbacks(&feed_callbacks, &feed, &width, &height, NULL, PIXEL_BYTES);
    picture stored = {.pixels = pixels, .height = (size_t)height, .width = (size_t)width};

    outline->is_cut_short = feed.ran_dry;
    if (!pixels)
        outline->flaw = stbi_failure_reason() ? stbi_failure_reason() : "bad data";
    else if (!height || !width || stored.height != result->height || stored.width != result->width)
        outline->flaw = "no pixels";
    else
        orientation_undo(orientation_of(outline->exif), &stored, result);
    stbi_image_free(pixels);
}

static ingot_status check_outline(const picture_format *format, const picture_outline *outline,
                                  ingot_error *error)
{
    if (outline->is_cut_short)
        return FAIL(error, INGOT_BAD_INPUT, "the %s file is cut short", format->name);
    if (outline->flaw)
        return FAIL(error, INGOT_BAD_INPUT, "a damaged or unusual %s file (%s)", format->name,
                    outline->flaw);
    return INGOT_OK;
}

ingot_status picture_decode(arena_call *memory, const void *data, size_t bytes, picture *result)
{
    const picture_format *format = picture_format_of(data, bytes);
    picture_outline outline = outline_of(format, data, bytes);

    TRY(check_outline(format, &outline, memory->error));
    *result = measure_picture(data, bytes);
    if ((uint64_t)result->height * result->width / (uint64_t)format->most_pixels_per_byte > bytes)
        return FAIL(memory->error, INGOT_BAD_INPUT,
                    "the %s file is cut short or damaged: it is too small for %zux%zu pixels",
                    format->name, result->width, result->height);

    /* Our copy comes first, so that the memory limit is met before the decoder takes as much. */
    TRY(picture_allocate(memory, result));
    decode_pixels((byte_feed){data, bytes, false}, &outline, result);
    result->was_16_bit = outline.is_16_bit;
    return check_outline(format, &outline, memory->error);
}

#else

ingot_status picture_decode(arena_call *memory, const void *data, size_t bytes, picture *result)
{
    *result = (picture){0};
    return FAIL(memory->error, INGOT_UNSUPPORTED,
                "a %s file, and this build reads no pictures; the package libstb-dev turns that on",
                picture_format_of(data, bytes)->name);
}

#endif
