/* Conversions between int8, i32 accumulators and floats. The portable kernels do the tails. */
#include "kernels/neon/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_NEON

#define HALF_LANES (2 * LANES)

static void multiply_add_i16(const int16_t *a, const int16_t *b, int32_t *sums, size_t count)
{
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        vst1q_s32(sums + i, vmlal_s16(vld1q_s32(sums + i), vld1_s16(a + i), vld1_s16(b + i)));
    portable_multiply_add_i16(a + i, b + i, sums + i, count - i);
}

VECTOR_INLINE int16x8_t widen_8_bytes(const uint8_t *x, bool is_signed)
{
    uint8x8_t bytes = vld1_u8(x);

    return is_signed ? vmovl_s8(vreinterpret_s8_u8(bytes)) : vreinterpretq_s16_u16(vmovl_u8(bytes));
}

static void widen_8(const quantization *parameters, const void *x, int16_t *y, size_t count)
{
    const uint8_t *bytes = x;
    int16x8_t zero = vdupq_n_s16((int16_t)parameters->zero);
    bool is_signed = parameters->is_signed;
    size_t i = 0;

    for (; i + HALF_LANES <= count; i += HALF_LANES)
        vst1q_s16(y + i, vsubq_s16(widen_8_bytes(bytes + i, is_signed), zero));
    portable_widen_8(parameters, bytes + i, y + i, count - i);
}

static void rescale_i32(const rescaled_row *row)
{
    rescaled_row rest = *row;

    for (; rest.count >= LANES; rest.count -= LANES) {
        int32x4_t sums = vreinterpretq_s32_u32(vaddq_u32(
            vld1q_u32((const uint32_t *)rest.sums), vld1q_u32((const uint32_t *)rest.offsets)));
        vector scales = multiply(splat(rest.factor), load(rest.scales));
        vector y = add(multiply(vcvtq_f32_s32(sums), scales), load(rest.bias));

        if (rest.residual) {
            y = add(y, load(rest.residual));
            rest.residual += LANES;
        }
        store(rest.y, y);
        rest.sums += LANES;
        rest.offsets += LANES;
        rest.scales += LANES;
        rest.bias += LANES;
        rest.y += LANES;
    }
    portable_rescale_i32(&rest);
}

static void bounds_f32(const float *x, size_t count, float bounds[2])
{
    vector low[] = {splat(bounds[0]), splat(bounds[0])};
    vector high[] = {splat(bounds[1]), splat(bounds[1])};
    size_t i = 0;

    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        UNROLL
        for (size_t j = 0; j < 2; j++) {
            low[j] = lesser(load(x + i + j * LANES), low[j]);
            high[j] = greater(load(x + i + j * LANES), high[j]);
        }
    }
    bounds[0] = vminvq_f32(lesser(low[0], low[1]));
    bounds[1] = vmaxvq_f32(greater(high[0], high[1]));
    portable_bounds_f32(x + i, count - i, bounds);
}

/* NaN becomes `low`. */
VECTOR_INLINE int16x4_t round_quantized(vector scaled, vector low, bool ties_away)
{
    scaled = vminq_f32(greater(scaled, low), add(low, splat(UINT8_MAX)));
    return vmovn_s32(ties_away ? vcvtaq_s32_f32(scaled) : vcvtnq_s32_f32(scaled));
}

static void quantize_8(const quantization *parameters, const float *x, void *y, size_t count)
{
    int8_t *bytes = y;
    vector scale = splat(parameters->scale);
    vector low = splat((float)((parameters->is_signed ? INT8_MIN : 0) - parameters->zero));
    int16x8_t zero = vdupq_n_s16((int16_t)parameters->zero);
    bool ties_away = parameters->ties_away;
    size_t i = 0;

    for (; i + HALF_LANES <= count; i += HALF_LANES) {
        int16x8_t scaled =
            vcombine_s16(round_quantized(divide(load(x + i), scale), low, ties_away),
                         round_quantized(divide(load(x + i + LANES), scale), low, ties_away));
        vst1_s8(bytes + i, vmovn_s16(vaddq_s16(scaled, zero)));
    }
    portable_quantize_8(parameters, x + i, bytes + i, count - i);
}

static void dequantize_8(const quantization *parameters, const void *x, float *y, size_t count)
{
    const uint8_t *bytes = x;
    vector scale = splat(parameters->scale);
    int32x4_t minus_zero = vdupq_n_s32((int32_t)(0 - (uint32_t)parameters->zero));
    bool is_signed = parameters->is_signed;
    size_t i = 0;

    for (; i + HALF_LANES <= count; i += HALF_LANES) {
        int16x8_t wide = widen_8_bytes(bytes + i, is_signed);
        store(y + i, multiply(vcvtq_f32_s32(vaddw_s16(minus_zero, vget_low_s16(wide))), scale));
        store(y + i + LANES, multiply(vcvtq_f32_s32(vaddw_high_s16(minus_zero, wide)), scale));
    }
    portable_dequantize_8(parameters, bytes + i, y + i, count - i);
}

void neon_install_integers(kernel_set *set)
{
    set->multiply_add_i16 = multiply_add_i16;
    set->widen_8 = widen_8;
    set->rescale_i32 = rescale_i32;
    set->bounds_f32 = bounds_f32;
    set->quantize_8 = quantize_8;
    set->dequantize_8 = dequantize_8;
}

#endif
