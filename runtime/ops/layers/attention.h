/* The shape rule of attention, and where its operands' elements lie. */
#ifndef INGOT_LAYERS_ATTENTION_H
#define INGOT_LAYERS_ATTENTION_H

#include "runtime/ops/core/operator.h"

/* A mask has the keys along its last axis. */
enum { BATCH_AXIS, HEAD_AXIS, TOKEN_AXIS, ELEMENT_AXIS, ATTENTION_RANK };

typedef struct {
    int64_t dims[ATTENTION_RANK];
    size_t strides[ATTENTION_RANK]; /* in elements; 0 along an axis of size 1 */
    size_t first;
} attention_view;

/* Whether each query sees only a range of the keys. */
static inline bool attention_has_ranges(const op_context *op)
{
    return op_input(op, ATTENTION_FIRSTS) || op_input(op, ATTENTION_ENDS);
}

/* Checks the inputs, and sizes the output. */
ingot_status attention_set_output(op_context *op);

/* The rest is for a node that has passed that. */
attention_view attention_input(const op_context *op, uint32_t index);
attention_view attention_output(const op_context *op);
uint64_t attention_multiply_adds(const op_context *op);

#endif
