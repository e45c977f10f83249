/* A tensor, as operators see it. */
#ifndef INGOT_MODEL_TENSOR_H
#define INGOT_MODEL_TENSOR_H

#include "formats/base/shape.h"

typedef struct {
    tensor_shape shape;
    void *data;          /* while preparing, valid only after op_need_data */
    size_t count;        /* of elements; 0 while the shape has symbols */
    uint32_t row_stride; /* in elements, if it is some columns of a wider tensor; otherwise 0 */
    uint16_t type;
    uint8_t layout;
    bool is_known; /* before a run: a constant, or computed from shapes */
} tensor;

static inline size_t element_bytes(const tensor *x)
{
    return type_bytes(x->type, 1);
}

static inline size_t tensor_bytes(const tensor *x)
{
    return type_bytes(x->type, x->count);
}

/* The elements from one row, along the last axis, to the next. For a rank of 1 or more. */
static inline size_t tensor_row_stride(const tensor *x)
{
    return HAS_PLANNER && x->row_stride ? x->row_stride : (size_t)x->shape.dims[x->shape.rank - 1];
}

/* Its type and shape, for messages. */
static inline tensor_text tensor_label(const tensor *x)
{
    return describe_tensor(x->type, &x->shape);
}

/* Tells the user a tensor's type, shape and size, and no data. */
static inline void tensor_publish(const tensor *x, ingot_tensor *shown)
{
    shown->type = x->type;
    shown->rank = x->shape.rank;
    for (int axis = 0; axis < INGOT_MAX_RANK; axis++)
        shown->shape[axis] = axis < x->shape.rank ? x->shape.dims[axis] : 0;
    shown->bytes = tensor_bytes(x);
    shown->data = NULL;
}

#endif
