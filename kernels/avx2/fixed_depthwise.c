/* Sixteen channels at a time. Taps are widened and interleaved in pairs, so that one instruction
 * multiplies both. Interleaving puts channels 0 to 3 and 8 to 11 in one vector, and the rest in the
 * other. */
#include "kernels/avx2/fixed_vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

enum { USUAL_TAPS = 3 * 3, MOST_TAPS = 64, PIXELS_AT_ONCE = 64 };

/* An odd last tap is paired with the first, at a weight of zero. */
typedef struct {
    size_t taps;
    size_t input_offsets[MOST_TAPS + 1];
    size_t weight_offsets[MOST_TAPS];
    size_t width; /* PANEL_WIDTH, or LANES for a layer that has fewer channels */
    __m256i weights[MOST_TAPS / 2][2];
    __m256i start[2]; /* the bias, less what the input's zero point adds */
} tap_pairs;

VECTOR_INLINE __m256i widen_channels(const int8_t *x, size_t width)
{
    return _mm256_cvtepi8_epi16(width == LANES ? _mm_loadu_si64(x) : load_16_bytes(x));
}

/* Between the order of the channels and the interleaved one, either way. */
VECTOR_INLINE void exchange_quarters(__m256i first, __m256i second, __m256i to[2])
{
    to[0] = _mm256_permute2x128_si256(first, second, 0x20);
    to[1] = _mm256_permute2x128_si256(first, second, 0x31);
}

static void list_taps(const fixed_window_run *run, tap_pairs *pairs)
{
    size_t tap = 0;

    for (size_t down = 0; down < run->taps[0]; down++) {
        for (size_t across = 0; across < run->taps[1]; across++, tap++) {
            pairs->input_offsets[tap] = down * run->tap_strides[0] + across * run->tap_strides[1];
            pairs->weight_offsets[tap] = down * run->weight_stride + across * run->depth;
        }
    }
    pairs->taps = tap;
    pairs->input_offsets[tap] = 0;
}

VECTOR_INLINE __m256i tap_weights(const fixed_window_run *run, const tap_pairs *pairs, size_t first,
                                  size_t tap)
{
    if (tap == pairs->taps)
        return _mm256_setzero_si256();
    return _mm256_sub_epi16(
        widen_channels(run->weights + first + pairs->weight_offsets[tap], pairs->width),
        _mm256_set1_epi16(run->weight_zero));
}

VECTOR_INLINE void pair_weights(const fixed_window_run *run, tap_pairs *pairs, size_t first)
{
    panel_sums bias = load_bias(run->channels.bias + first, pairs->width);
    __m256i zero = _mm256_set1_epi16(run->input_zero);
    __m256i start[2];

    exchange_quarters(bias.halves[0], bias.halves[1], start);
    for (size_t tap = 0; tap < pairs->taps; tap += 2) {
        __m256i one = tap_weights(run, pairs, first, tap);
        __m256i other = tap_weights(run, pairs, first, tap + 1);
        __m256i both[] = {_mm256_unpacklo_epi16(one, other), _mm256_unpackhi_epi16(one, other)};

        UNROLL
        for (size_t i = 0; i < 2; i++) {
            pairs->weights[tap / 2][i] = both[i];
            start[i] = _mm256_sub_epi32(start[i], _mm256_madd_epi16(both[i], zero));
        }
    }
    pairs->start[0] = start[0];
    pairs->start[1] = start[1];
}

VECTOR_INLINE void add_tap_pair(const tap_pairs *pairs, size_t pair, const int8_t *corner,
                                size_t width, __m256i sums[2])
{
    const __m256i *weights = pairs->weights[pair];
    __m256i one = widen_channels(corner + pairs->input_offsets[2 * pair], width);
    __m256i other = widen_channels(corner + pairs->input_offsets[2 * pair + 1], width);

    sums[0] =
        _mm256_add_epi32(sums[0], _mm256_madd_epi16(_mm256_unpacklo_epi16(one, other), weights[0]));
    sums[1] =
        _mm256_add_epi32(sums[1], _mm256_madd_epi16(_mm256_unpackhi_epi16(one, other), weights[1]));
}

VECTOR_INLINE void sum_pixels(const tap_pairs *restrict pairs, const int8_t *x, size_t stride,
                              size_t count, panel_sums *restrict sums, size_t width, bool is_usual)
{
    for (size_t pixel = 0; pixel < count; pixel++) {
        __m256i interleaved[] = {pairs->start[0], pairs->start[1]};

        if (is_usual) {
            UNROLL
            for (size_t pair = 0; pair < (USUAL_TAPS + 1) / 2; pair++)
                add_tap_pair(pairs, pair, x + pixel * stride, width, interleaved);
        } else {
            for (size_t pair = 0; 2 * pair < pairs->taps; pair++)
                add_tap_pair(pairs, pair, x + pixel * stride, width, interleaved);
        }
        exchange_quarters(interleaved[0], interleaved[1], sums[pixel].halves);
    }
}

VECTOR_TARGET static void convolve_channels(const fixed_window_run *run, tap_pairs *pairs,
                                            size_t first)
{
    panel_sums sums[PIXELS_AT_ONCE];

    pair_weights(run, pairs, first);
    for (size_t pixel = 0; pixel < run->pixels; pixel += PIXELS_AT_ONCE) {
        size_t count = run->pixels - pixel < PIXELS_AT_ONCE ? run->pixels - pixel : PIXELS_AT_ONCE;
        const int8_t *x = run->input + pixel * run->pixel_stride + first;
        int8_t *y = run->output + pixel * run->depth + first;

        if (pairs->width == LANES)
            sum_pixels(pairs, x, run->pixel_stride, count, sums, LANES, false);
        else if (pairs->taps == USUAL_TAPS)
            sum_pixels(pairs, x, run->pixel_stride, count, sums, PANEL_WIDTH, true);
        else
            sum_pixels(pairs, x, run->pixel_stride, count, sums, PANEL_WIDTH, false);
        avx2_fixed_requantize(&run->channels, sums,
                              &(panel_output){count, first, pairs->width, y, run->depth});
    }
}

VECTOR_TARGET void avx2_fixed_depthwise(const fixed_window_run *run)
{
    size_t taps = run->taps[0] * run->taps[1];
    tap_pairs pairs;

    if (run->depth < LANES || taps == 0 || taps > MOST_TAPS) {
        portable_fixed_depthwise(run);
        return;
    }
    list_taps(run, &pairs);
    pairs.width = run->depth < PANEL_WIDTH ? LANES : PANEL_WIDTH;

    size_t last = run->depth - pairs.width; /* these channels may overlap those before */
    for (size_t first = 0; first < last; first += pairs.width)
        convolve_channels(run, &pairs, first);
    convolve_channels(run, &pairs, last);
}

#endif
