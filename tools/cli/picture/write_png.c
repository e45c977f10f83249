#include "tools/cli/picture/write_png.h"

#include <math.h>
#include <string.h>

#include "formats/flat/element.h"
#include "formats/wire/zip.h"
#include "tools/cli/data/deflate.h"
#include "tools/cli/picture/axes.h"
#include "tools/cli/ports.h"
#include "tools/cli/print.h"

static bool find_picture(const loaded_model *model, const ingot_tensor *output, picture_axes *axes)
{
    const ingot_port *declared = find_output(model, output->name);
    ingot_port port = {.rank = output->rank, .flags = declared ? declared->flags : 0};

    memcpy(port.shape, output->shape, sizeof port.shape);
    return picture_axes_of(&port, axes) && axes->axis_count > 1 && axes->height > 1 &&
           axes->width > 1 && axes->height <= INT32_MAX && axes->width <= INT32_MAX;
}

bool is_picture(const loaded_model *model, const ingot_tensor *output)
{
    picture_axes axes;

    return find_picture(model, output, &axes);
}

/* Detections and token vectors come as [1,84,8400], and latents as [1,4,64,64]. */
bool is_evidently_picture(const loaded_model *model, const ingot_tensor *output)
{
    const ingot_port *port = find_output(model, output->name);
    picture_axes axes;

    if (!find_picture(model, output, &axes))
        return false;
    return (port && port->flags & INGOT_PORT_IMAGE) || axes.channels == 3 ||
           (axes.channels == 1 && axes.axis_count == 3 && axes.first_axis > 0);
}

/* ---- Black and white ------------------------------------------------------------------------- */

static value_range range_of_values(const ingot_tensor *output, size_t count)
{
    value_range range = {INFINITY, -INFINITY};

    for (size_t i = 0; i < count; i++) {
        double value = element_value(output->type, output->data, i);
        if (isfinite(value))
            range = (value_range){fmin(range.low, value), fmax(range.high, value)};
    }
    return range;
}

/* The first usual range that holds the values, give or take what a network overshoots. */
static value_range guess_range(const ingot_tensor *output, size_t count)
{
    static const value_range usual[] = {{0, 1}, {-1, 1}, {0, 255}};
    value_range found = range_of_values(output, count);

    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        double slack = (usual[i].high - usual[i].low) / 2;
        if (found.low >= usual[i].low - slack && found.high <= usual[i].high + slack)
            return usual[i];
    }
    return found;
}

static value_range choose_range(cli *program, const ingot_port *port, const ingot_tensor *output,
                                size_t count)
{
    value_range range = program->options.range;

    if (range.low != range.high)
        return range;
    if (output->type == INGOT_U8 || (port && port->flags & INGOT_PORT_IMAGE))
        return (value_range){0, UINT8_MAX};
    if (output->type == INGOT_I8)
        return (value_range){INT8_MIN, INT8_MAX};
    range = guess_range(output, count);
    if (range.low != program->guessed_range.low || range.high != program->guessed_range.high)
        print_warning("in \"%s\", %.6g is taken for black and %.6g for white; --range sets that",
                      output->name, range.low, range.high);
    return program->guessed_range = range;
}

/* ---- The file -------------------------------------------------------------------------------- */

/* Each row begins with its filter. Ours stores a sample less its left neighbor. */
static void fill_rows(const ingot_tensor *output, const picture_axes *axes, value_range range,
                      uint32_t color_order, uint8_t *next)
{
    enum { LESS_LEFT = 1 };
    size_t width = (size_t)axes->width;

    for (size_t y = 0; y < (size_t)axes->height; y++) {
        uint8_t left[4] = {0};
        *next++ = LESS_LEFT;
        for (size_t i = 0; i < width * axes->channels; i++) {
            size_t channel = channel_place(axes, color_order, i % axes->channels);
            double value =
                element_value(output->type, output->data,
                              sample_index(axes, y * width + i / axes->channels, channel));
            double share = fmin(1, fmax(0, (value - range.low) / (range.high - range.low)));
            uint8_t sample = (uint8_t)lround(share * UINT8_MAX);
            *next++ = (uint8_t)(sample - left[channel]);
            left[channel] = sample;
        }
    }
}

static void put_big_endian(uint8_t *bytes, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
}

static ingot_status write_chunk(byte_sink *sink, void *context, const char *type, const void *data,
                                size_t bytes)
{
    uint8_t number[4];

    put_big_endian(number, (uint32_t)bytes);
    TRY(sink(context, number, 4));
    TRY(sink(context, type, 4));
    TRY(sink(context, data, bytes));
    put_big_endian(number, crc32_add(crc32_add(0, type, 4), data, bytes));
    return sink(context, number, 4);
}

static ingot_status write_chunks(const picture_axes *axes, const char *packed, size_t bytes,
                                 byte_sink *sink, void *context)
{
    enum { CHUNK_BYTES = 1 << 20 };
    static const uint8_t color_types[] = {[1] = 0, [3] = 2, [4] = 6};
    uint8_t header[13] = {[8] = 8, [9] = color_types[axes->channels]};

    put_big_endian(header, (uint32_t)axes->width);
    put_big_endian(header + 4, (uint32_t)axes->height);
    TRY(sink(context, "\x89PNG\r\n\x1a\n", 8));
    TRY(write_chunk(sink, context, "IHDR", header, sizeof header));
    for (size_t at = 0; at < bytes; at += CHUNK_BYTES)
        TRY(write_chunk(sink, context, "IDAT", packed + at, size_min(bytes - at, CHUNK_BYTES)));
    return write_chunk(sink, context, "IEND", "", 0);
}

ingot_status write_png(cli *program, const loaded_model *model, const ingot_tensor *output,
                       byte_sink *sink, void *context)
{
    picture_axes axes = {0};
    void *packed = NULL;
    size_t packed_bytes = 0;

    find_picture(model, output, &axes);

    size_t count = (size_t)(axes.height * axes.width) * axes.channels;
    size_t bytes = count + (size_t)axes.height;
    uint8_t *rows = arena_take_block(&program->memory, bytes);
    if (!rows)
        return INGOT_NO_MEMORY;
    fill_rows(output, &axes, choose_range(program, find_output(model, output->name), output, count),
              model->preprocessing.color_order, rows);
    TRY(deflate_zlib(&program->memory, rows, bytes, &packed, &packed_bytes));
    return write_chunks(&axes, packed, packed_bytes, sink, context);
}
