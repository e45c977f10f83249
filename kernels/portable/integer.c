#include <math.h>
#include <string.h>

#include "kernels/portable/portable.h"

void pack_integer_panel(const uint8_t *rows, size_t width, size_t depth, bool is_signed,
                        int8_t *panel)
{
    uint8_t *bytes = (uint8_t *)panel;

    ASSERT(width <= PANEL_WIDTH);
    memset(panel, 0, (depth + PANEL_QUAD - 1) / PANEL_QUAD * PANEL_QUAD * PANEL_WIDTH);
    for (size_t channel = 0; channel < width; channel++)
        for (size_t k = 0; k < depth; k++)
            bytes[(k / PANEL_QUAD * PANEL_WIDTH + channel) * PANEL_QUAD + k % PANEL_QUAD] =
                (uint8_t)(rows[channel * depth + k] ^ (is_signed ? 0 : 0x80));
}

static void multiply_byte_row(const uint8_t *a, int zero, const int8_t *b, size_t depth, int32_t *c)
{
    uint32_t sums[PANEL_WIDTH] = {0};

    for (size_t k = 0; k < depth; k += PANEL_QUAD) {
        int x[PANEL_QUAD] = {a[k] - zero, a[k + 1] - zero, a[k + 2] - zero, a[k + 3] - zero};
        for (size_t i = 0; i < PANEL_WIDTH; i++, b += PANEL_QUAD)
            sums[i] += (uint32_t)(x[0] * b[0] + x[1] * b[1] + x[2] * b[2] + x[3] * b[3]);
    }
    memcpy(c, sums, sizeof sums);
}

void portable_gemm_i8(const integer_block *block)
{
    ASSERT(block->depth % PANEL_QUAD == 0);
    for (size_t column = 0; column < block->panels * PANEL_WIDTH; column += PANEL_WIDTH)
        for (size_t row = 0; row < block->rows; row++)
            multiply_byte_row(block->a + row * block->a_stride, block->a_zeros[row],
                              block->b + column * block->depth, block->depth,
                              block->c + row * block->c_stride + column);
}

void portable_multiply_add_i16(const int16_t *a, const int16_t *b, int32_t *sums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] = (int32_t)((uint32_t)sums[i] + (uint32_t)(a[i] * b[i]));
}

static int32_t centered_byte(const quantization *parameters, const void *x, size_t i)
{
    int32_t byte =
        parameters->is_signed ? (int32_t)((const int8_t *)x)[i] : ((const uint8_t *)x)[i];

    return (int32_t)((uint32_t)byte - (uint32_t)parameters->zero);
}

void portable_widen_8(const quantization *parameters, const void *x, int16_t *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = (int16_t)centered_byte(parameters, x, i);
}

void portable_rescale_i32(const rescaled_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        int32_t sum = (int32_t)((uint32_t)row->sums[i] + (uint32_t)row->offsets[i]);
        float scale = row->factor * row->scales[i];
        float product = (float)sum * scale;
        float y = product + row->bias[i];

        row->y[i] = row->residual ? y + row->residual[i] : y;
    }
}

void portable_bounds_f32(const float *x, size_t count, float bounds[2])
{
    for (size_t i = 0; i < count; i++) {
        bounds[0] = x[i] < bounds[0] ? x[i] : bounds[0];
        bounds[1] = x[i] > bounds[1] ? x[i] : bounds[1];
    }
}

void portable_quantize_8(const quantization *parameters, const float *x, void *y, size_t count)
{
    float low = (float)((parameters->is_signed ? INT8_MIN : 0) - parameters->zero);
    float high = low + UINT8_MAX;

    for (size_t i = 0; i < count; i++) {
        float scaled = x[i] / parameters->scale;
        scaled = scaled > low ? scaled : low;
        scaled = scaled < high ? scaled : high;
        scaled = parameters->ties_away ? roundf(scaled) : rintf(scaled);
        ((uint8_t *)y)[i] = (uint8_t)((int32_t)scaled + parameters->zero);
    }
}

void portable_dequantize_8(const quantization *parameters, const void *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = (float)centered_byte(parameters, x, i) * parameters->scale;
}
