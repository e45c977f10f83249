/* The one loop over several tensors at once, each with strides of its own. It serves broadcasting,
 * transposing, slicing and reducing. */
#ifndef INGOT_CORE_STRIDED_LOOP_H
#define INGOT_CORE_STRIDED_LOOP_H

#include "runtime/ops/core/operator.h"

enum {
    MOST_OPERANDS = 1 + (HAS_OPERATOR(OP_PROGRAM) ? PROGRAM_MOST_INPUTS : PROGRAM_MOST_OPERANDS)
};

/* Operand 0 is the one that is written. Strides are in bytes, and 0 repeats an element. */
typedef struct {
    int rank;
    int operands;
    size_t sizes[INGOT_MAX_RANK];
    char *data[MOST_OPERANDS];
    ptrdiff_t strides[MOST_OPERANDS][INGOT_MAX_RANK];
} strided_loop;

/* A stretch of the innermost axis. */
typedef struct {
    const op_context *op;
    const void *job;
    size_t count;
    char *data[MOST_OPERANDS];
    ptrdiff_t strides[MOST_OPERANDS];
} strided_row;

typedef void row_function(const strided_row *row);

#define ROW_ELEMENT(row, type, operand, i) \
    (*(type *)((row)->data[operand] + (ptrdiff_t)(i) * (row)->strides[operand]))

/* A loop with no operands yet. */
strided_loop loop_over(const tensor_shape *shape);

/* Adds a tensor as the next operand, broadcast to the loop's shape. */
void loop_add(strided_loop *loop, const tensor *x);

/* Drops the axes of size 1, and merges neighbours where every operand allows. One axis remains. */
void loop_simplify(strided_loop *loop);

/* Visits every element, on all threads. Each costs about as much as `cost` additions. */
void loop_run(const op_context *op, strided_loop *loop, row_function *visit, const void *job,
              size_t cost);

/* Visits every element in order on this thread, for loops that write an element more than once. */
void loop_run_in_order(const op_context *op, strided_loop *loop, row_function *visit,
                       const void *job);

/* Copies operand 1 to operand 0. */
void loop_copy(const op_context *op, strided_loop *loop, size_t element_bytes);

/* Sets every element to the one at `element`, or for NULL to zero bits. */
void loop_fill(const op_context *op, const tensor *y, const void *element);

#endif
