#include "kernels/portable/portable.h"

#include <math.h>

/* Adds one line of taps, along the last axis, to a pixel's running results. */
static void add_line(window_kind kind, const window_run *run, const float *x, size_t weight,
                     float *y)
{
    for (size_t tap = 0; tap < run->taps[2]; tap++, weight += run->channels) {
        const float *pixel = x + tap * run->tap_strides[2];
        for (size_t i = 0; i < run->channels; i++) {
            if (kind == WINDOW_DEPTHWISE)
                y[i] += pixel[i] * run->weights[weight + i];
            else if (kind == WINDOW_AVERAGE)
                y[i] += pixel[i];
            else if (pixel[i] > y[i])
                y[i] = pixel[i];
        }
    }
}

void portable_window_f32(window_kind kind, const window_run *run)
{
    for (size_t pixel = 0; pixel < run->pixels; pixel++) {
        const float *x = run->input + pixel * run->pixel_stride;
        float *y = run->output + pixel * run->channels;

        for (size_t i = 0; i < run->channels; i++)
            y[i] = kind == WINDOW_MAX ? -INFINITY : run->bias ? run->bias[i] : 0;
        for (size_t d = 0; d < run->taps[0]; d++)
            for (size_t h = 0; h < run->taps[1]; h++)
                add_line(kind, run, x + d * run->tap_strides[0] + h * run->tap_strides[1],
                         d * run->weight_strides[0] + h * run->weight_strides[1], y);
        if (kind == WINDOW_DEPTHWISE)
            portable_clip_f32(run->low, run->high, y, y, run->channels);
        for (size_t i = 0; kind == WINDOW_AVERAGE && i < run->channels; i++)
            y[i] /= run->divisor;
    }
}

void portable_depthwise_f32(const depthwise_row *row)
{
    for (size_t pixel = 0; pixel < row->pixels; pixel++) {
        float *y = row->output + pixel * row->output_stride;

        for (size_t i = 0; i < row->channels; i++)
            y[i] = row->bias ? row->bias[i] : 0;
        for (size_t r = 0; r < row->rows; r++) {
            for (size_t tap = 0; tap < row->taps; tap++) {
                size_t column = pixel * row->stride + tap - row->before; /* it may wrap */
                const float *weights = row->weights + (r * row->taps + tap) * row->weight_stride;
                for (size_t i = 0; column < row->input_pixels && i < row->channels; i++)
                    y[i] += row->input[r][column * row->input_stride + i] * weights[i];
            }
        }
        portable_clip_f32(row->low, row->high, y, y, row->channels);
    }
}
