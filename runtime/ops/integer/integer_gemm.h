/* Exact int8 GEMM, for the integer layers; attributes.h lists their inputs. The kernel takes x as
 * uint8 with a zero point for each row, so the file needs no sums of weights. */
#ifndef INGOT_INTEGER_INTEGER_GEMM_H
#define INGOT_INTEGER_INTEGER_GEMM_H

#include "runtime/ops/core/operator.h"

typedef struct integer_gemm integer_gemm;

enum { INTEGER_COLUMNS = 12 * PANEL_WIDTH }; /* the most channels in a task */

/* Where one GEMM of a batch lies. */
typedef struct {
    size_t x;       /* its first row in x; for a convolution, its first channel there */
    size_t matrix;  /* of the weights */
    size_t channel; /* the first, in the offset, the scale and the bias */
    size_t y;       /* its first element */
} integer_place;

/* The epilogue's terms for some channels, with an element for each. */
typedef struct {
    _Alignas(8) size_t count; /* so that the size of scratch memory is the same on every machine */
    int32_t offsets[INTEGER_COLUMNS];
    float scales[INTEGER_COLUMNS];
    float bias[INTEGER_COLUMNS];
} channel_terms;

struct integer_gemm {
    size_t batches;
    size_t rows;
    size_t columns;
    size_t depth;
    size_t y_stride;
    uint32_t rounding;
    integer_place (*locate)(const integer_gemm *gemm, size_t batch);
    int32_t (*zero_of)(const op_context *op, const integer_gemm *gemm, size_t row);
    /* Optional: writes rows of x, integer_depth apart, into a block full of zero points. */
    void (*im2col)(const op_context *op, const integer_gemm *gemm, size_t x, index_range rows,
                   uint8_t *block);
    const void *job; /* for those */
    /* Optional, in place of integer_epilogue: completes the rescaling of a row, and does it. */
    void (*epilogue)(const op_context *op, const integer_gemm *gemm, size_t row,
                     rescaled_row *rescaling);
};

/* The depth, rounded up to whole quads. */
static inline size_t integer_depth(const integer_gemm *gemm)
{
    return round_up(gemm->depth, PANEL_QUAD);
}

/* Checks the types, and the counts of all but the zero points of x and the weights. */
ingot_status integer_layer_check(op_context *op, int64_t channels, uint32_t rounding);
ingot_type integer_layer_type(const op_context *op);

/* Lets an absent input pass, and one with one element. */
ingot_status integer_expect_count(op_context *op, uint32_t input, int64_t count);

/* An element of an i32 input, which is broadcast if it is short; 0 if it is absent. */
int32_t integer_parameter(const op_context *op, uint32_t input, size_t index);

/* The `zero_of` of a layer that has those zero points as an input. */
int32_t integer_row_zero(const op_context *op, const integer_gemm *gemm, size_t row);

/* For widen_8: the quantization of x or the weights, with that element of their zero point. */
quantization integer_quantization(const op_context *op, uint32_t input, size_t index);

/* For up to INTEGER_COLUMNS channels. */
void integer_find_terms(const op_context *op, index_range channels, channel_terms *terms);

/* Rescales or requantizes those channels' accumulators into the output, from element `y` on. */
void integer_epilogue(const op_context *op, uint32_t rounding, const channel_terms *terms,
                      const int32_t *sums, size_t y);

/* For an output that is not empty: reserves the scratch memory; and computes it, on all threads. */
ingot_status integer_gemm_prepare(op_context *op, const integer_gemm *gemm);
void integer_gemm_run(const op_context *op, const integer_gemm *gemm);

#endif
