#include "tools/cli/picture/write_png.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/base/element.h"
#include "formats/wire/zip.h"
#include "tools/cli/data/deflate.h"
#include "tools/cli/data/fit_type.h"
#include "tools/cli/model/ports.h"
#include "tools/cli/picture/axes.h"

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

/* Black and white, as far as the model tells. Otherwise the range is empty. */
static value_range own_range(const ingot_port *port, const ingot_tensor *output)
{
    if (port && port->flags & INGOT_PORT_IMAGE)
        return (value_range){0, UINT8_MAX};
    if (port && is_quantized(port) && !spans_black_to_white(port))
        return (value_range){0};
    if (output->type == INGOT_U8)
        return (value_range){0, UINT8_MAX};
    if (output->type == INGOT_I8)
        return (value_range){INT8_MIN, INT8_MAX};
    return (value_range){0, output->type == INGOT_BOOL};
}

/* Detections and token vectors come as [1,84,8400], and latents as [1,4,64,64]. */
bool is_evidently_picture(const loaded_model *model, const ingot_tensor *output)
{
    const ingot_port *port = find_output(model, output->name);
    value_range range = own_range(port, output);
    picture_axes axes;

    if (range.low == range.high || !find_picture(model, output, &axes))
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

/* The values alone cannot tell: a dark picture of -1 to 1 is a gray one of 0 to 1. */
static ingot_status choose_range(cli *program, const ingot_port *port, const ingot_tensor *output,
                                 size_t count, value_range *range)
{
    char advice[128];

    *range = program->options.range;
    if (range->low == range->high)
        *range = own_range(port, output);
    if (range->low != range->high)
        return INGOT_OK;

    value_range values = range_of_values(output, count);
    if (port && is_quantized(port))
        snprintf(advice, sizeof advice, "%g,%.6g, the integers that stand for 0 and 1",
                 (double)port->zero_point, port->zero_point + 1.0 / port->scale);
    else
        snprintf(advice, sizeof advice, "0,1 (this time they go from %.4g to %.4g)", values.low,
                 values.high);
    return FAIL(&program->error, INGOT_BAD_ARGUMENT,
                "the model does not say which values of \"%s\" are black and white; give them as "
                "in --range %s",
                output->name, advice);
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
    value_range range;
    void *packed = NULL;
    size_t packed_bytes = 0;

    find_picture(model, output, &axes);

    size_t count = (size_t)(axes.height * axes.width) * axes.channels;
    size_t bytes = count + (size_t)axes.height;
    TRY(choose_range(program, find_output(model, output->name), output, count, &range));

    uint8_t *rows = arena_take_block(&program->memory, bytes);
    if (!rows)
        return INGOT_NO_MEMORY;
    fill_rows(output, &axes, range, model->preprocessing.color_order, rows);
    TRY(deflate_zlib(&program->memory, rows, bytes, &packed, &packed_bytes));
    return write_chunks(&axes, packed, packed_bytes, sink, context);
}
