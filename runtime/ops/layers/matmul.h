/* The shape rule that float and integer matrix products share. */
#ifndef INGOT_LAYERS_MATMUL_H
#define INGOT_LAYERS_MATMUL_H

#include "runtime/ops/core/operator.h"

typedef struct {
    tensor_shape a_batch;
    tensor_shape b_batch;
    tensor_shape batch;
    int64_t rows;
    int64_t columns;
    int64_t depth;
    bool transpose_b;
} matmul_sizes;

/* Of inputs 0 and 1. */
ingot_status matmul_measure(op_context *op, bool is_transposed, matmul_sizes *sizes);
ingot_status matmul_set_output(op_context *op, const matmul_sizes *sizes, ingot_type type);

/* Which of an operand's matrices takes part in product number `index`. */
size_t matmul_matrix_index(const tensor_shape *operand, const tensor_shape *batch, size_t index);

#endif
