/* The one file that uses libpng, which leaves by longjmp when it fails. */
#include "tools/cli/picture/codecs.h"

#ifdef INGOT_PNG

#include <png.h>

typedef struct {
    ingot_error *error;
    ingot_status status;
    file_view file;  /* to read */
    byte_sink *sink; /* or to write to */
    void *context;
} png_job;

static void on_error(png_structp png, const char *cause)
{
    png_job *job = png_get_error_ptr(png);

    if (job->status == INGOT_OK)
        job->status = job->sink ? FAIL(job->error, INGOT_UNSUPPORTED, "writing PNG: %s", cause)
                                : DAMAGED(job->error, "PNG", cause);
    png_longjmp(png, 1);
}

/* What it only warns of leaves the pixels whole. */
static void on_warning(png_structp png, const char *cause)
{
    (void)png, (void)cause;
}

static void transfer(png_structp png, uint8_t *buffer, size_t bytes)
{
    png_job *job = png_get_error_ptr(png);

    if (job->sink)
        job->status = job->sink(job->context, buffer, bytes);
    else if (view_read(&job->file, buffer, bytes) < bytes)
        job->status = CUT_SHORT(job->error, "PNG");
    if (job->status != INGOT_OK)
        png_longjmp(png, 1);
}

/* Of the optional chunks only tRNS and eXIf are read, so no gamma or color profile applies. */
static ingot_status read_rows(arena_call *memory, png_structp png, png_infop info, picture *result)
{
    enum { LONGEST_SIDE = 1 << 24 };
    png_job *job = png_get_error_ptr(png);
    uint8_t *exif = NULL;
    png_uint_32 exif_bytes = 0;

    png_set_read_fn(png, NULL, transfer);
    png_set_user_limits(png, LONGEST_SIDE, LONGEST_SIDE);
    png_set_chunk_malloc_max(png, size_max(job->file.bytes, png_get_chunk_malloc_max(png)));
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (const uint8_t *)"eXIf", 1);
    png_read_info(png, info);
    result->height = png_get_image_height(png, info);
    result->width = png_get_image_width(png, info);
    result->was_16_bit = png_get_bit_depth(png, info) == 16;
    TRY(picture_allocate(memory, result));

    png_set_expand(png);
    png_set_strip_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT8_MAX, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < result->height; y++)
            png_read_row(png, pixel_at(result, y, 0), NULL);
    png_read_end(png, info);
    if (png_get_eXIf_1(png, info, &exif_bytes, &exif))
        result->orientation = exif_orientation((file_view){.data = exif, .bytes = exif_bytes});
    return INGOT_OK;
}

ingot_status decode_png(arena_call *memory, file_view file, picture *result)
{
    enum { FIRST_CHUNK_TYPE_AT = 12 };
    png_job job = {.error = memory->error, .file = file};

    if (has_mark(file, FIRST_CHUNK_TYPE_AT, "CgBI"))
        return DAMAGED(job.error, "PNG",
                       "Xcode's CgBI variant; `pngcrush -revert-iphone-optimizations` undoes it");

    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (!info)
        job.status = FAIL(job.error, INGOT_NO_MEMORY, "libpng is out of memory");
    else if (!setjmp(png_jmpbuf(png)))
        job.status = read_rows(memory, png, info, result);
    png_destroy_read_struct(&png, &info, NULL);
    return job.status;
}

static void write_rows(png_structp png, png_infop info, const raster *image)
{
    static const int color_types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGBA};

    png_set_write_fn(png, NULL, transfer, NULL);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, image->width, image->height, 8, color_types[image->channels],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (size_t y = 0; y < image->height; y++)
        png_write_row(png, image->samples + y * image->width * image->channels);
    png_write_end(png, NULL);
}

ingot_status encode_png(const raster *image, byte_sink *sink, void *context, ingot_error *error)
{
    png_job job = {.error = error, .sink = sink, .context = context};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
    png_infop info = png_create_info_struct(png);

    if (!info)
        job.status = FAIL(error, INGOT_NO_MEMORY, "libpng is out of memory");
    else if (!setjmp(png_jmpbuf(png)))
        write_rows(png, info, image);
    png_destroy_write_struct(&png, &info);
    return job.status;
}

#else

ingot_status decode_png(arena_call *memory, file_view file, picture *result)
{
    (void)file, (void)result;
    return LACKS_PACKAGE(memory->error, "reading PNG", "libpng-dev");
}

ingot_status encode_png(const raster *image, byte_sink *sink, void *context, ingot_error *error)
{
    (void)image, (void)sink, (void)context;
    return LACKS_PACKAGE(error, "writing PNG", "libpng-dev");
}

#endif
