/* Exact products of bytes, for the integer layers; attributes.h tells their inputs. Rows of x are
 * widened a block at a time and lose their zero point then, so the weights need no sums. */
#ifndef INGOT_INTEGER_PRODUCT_H
#define INGOT_INTEGER_PRODUCT_H

#include "runtime/ops/product.h"

typedef struct integer_product integer_product;

enum { INTEGER_COLUMNS = 12 * PANEL_WIDTH }; /* the most channels in a task */

/* Where one product of a batch lies. */
typedef struct {
    size_t x;       /* its first row in x; for a convolution, its first channel there */
    size_t matrix;  /* of the weights */
    size_t channel; /* the first, in the offset, the scale and the bias */
    size_t y;       /* its first element */
} integer_place;

struct integer_product {
    size_t batches;
    size_t rows;
    size_t columns;
    size_t depth;
    size_t y_step;
    uint32_t rounding;
    integer_place (*locate)(const integer_product *whole, size_t batch);
    /* Writes rows of x less its zero point, integer_depth apart, over zeros. */
    void (*widen)(const op_context *op, const integer_product *whole, size_t x, index_span rows,
                  int16_t *block);
    const void *job; /* for those two */
    /* Optional: makes a stretch of a row of the output, in place of integer_finish. */
    void (*finish)(const op_context *op, const integer_product *whole, size_t row,
                   const int32_t *sums, index_span channels);
};

static inline size_t integer_depth(const integer_product *whole)
{
    return round_up(whole->depth, PANEL_QUAD);
}

/* Checks the types, and the counts of all but the zero points of x and the weights. */
ingot_status integer_layer_check(op_context *op, int64_t channels, uint32_t rounding);
ingot_type integer_layer_type(const op_context *op);

/* Lets an absent input pass, and one with one element. */
ingot_status integer_expect_count(op_context *op, uint32_t input, int64_t count);

/* An element of an i32 input, which repeats if it is short; 0 if it is absent. */
int32_t integer_parameter(const op_context *op, uint32_t input, size_t index);

/* The scale or the bias of some channels; and applying that to y, if the layer has it. */
operand_f32 integer_operand(const op_context *op, uint32_t input, index_span channels);
void integer_apply(const op_context *op, uint32_t input, index_span channels, float *y);

/* For widen_8: the coding of x or the weights, with that element of their zero point. */
byte_coding integer_coding(const op_context *op, uint32_t input, size_t index);

/* Turns the sums of some channels into the output from element `y` on. It overwrites them. */
void integer_finish(const op_context *op, uint32_t rounding, int32_t *sums, index_span channels,
                    size_t y);

ingot_status integer_product_prepare(op_context *op, const integer_product *whole);
void integer_product_run(const op_context *op, const integer_product *whole);

#endif
