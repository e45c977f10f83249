/* The one file that uses stb_image. */
#include "tools/cli/picture/codecs.h"

#ifdef INGOT_STB

#include <stdlib.h>

#ifndef __clang_analyzer__ /* which is for our own code */
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_ONLY_BMP
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_ASSERT(condition) ((void)0)
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>

/* stb_image makes up zeros past the end of a file. The position shows that it went there. */
static int read_file(void *context, char *buffer, int count)
{
    file_view *file = context;
    size_t bytes = view_read(file, buffer, (size_t)count);

    if (count && !bytes)
        file->position = SIZE_MAX;
    return (int)bytes;
}

static void skip(void *context, int count)
{
    file_view *file = context;

    if (file->position < file->bytes)
        file->position += size_min((size_t)count, file->bytes - file->position);
}

ingot_status decode_bmp(arena_call *memory, file_view file, picture *result)
{
    enum { HEADER_SIZE_AT = 14, OS2_HEADER_BYTES = 12, OS2_BITS_AT = 24 };
    static const stbi_io_callbacks callbacks = {.read = read_file, .skip = skip};
    int height = 0;
    int width = 0;

    /* It would lose the last colors of such a palette. */
    if (number_at(file, HEADER_SIZE_AT, 4) == OS2_HEADER_BYTES &&
        number_at(file, OS2_BITS_AT, 2) <= 8)
        return DAMAGED(memory->error, "BMP", "a palette of OS/2");
    (void)stbi_info_from_callbacks(&callbacks, &file, &width, &height, NULL);
    result->height = (size_t)llabs(height);
    result->width = (size_t)llabs(width);
    if ((uint64_t)result->height * result->width / 8 > file.bytes)
        return CUT_SHORT(memory->error, "BMP");
    TRY(picture_allocate(memory, result));

    file.position = 0;
    uint8_t *pixels =
        stbi_load_from_callbacks(&callbacks, &file, &width, &height, NULL, PIXEL_BYTES);
    size_t bytes = result->height * result->width * PIXEL_BYTES;
    const char *flaw = !pixels ? stbi_failure_reason() : !bytes ? "no pixels" : NULL;
    if (pixels)
        memcpy(result->pixels, pixels, bytes);
    stbi_image_free(pixels);
    if (file.position == SIZE_MAX)
        return CUT_SHORT(memory->error, "BMP");
    return flaw ? DAMAGED(memory->error, "BMP", flaw) : INGOT_OK;
}

#else

ingot_status decode_bmp(arena_call *memory, file_view file, picture *result)
{
    (void)file, (void)result;
    return LACKS_PACKAGE(memory->error, "reading BMP", "libstb-dev");
}

#endif
