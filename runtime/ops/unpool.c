/* unpool(x, indices, sizes): zeros of that shape, with each element of x at its flat index. Where
 * indices repeat, the last wins. */
#include <string.h>

#include "runtime/ops/loop.h"

static ingot_status unpool_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    const tensor *indices = op_required(op, 1);
    integer_list sizes;

    TRY(op_expect_types(op, x, FLOAT_TYPES));
    TRY(op_expect_type(op, indices, INGOT_I64));
    TRY(op_expect_count(op, indices, shape_is_known(&x->shape) ? (int64_t)x->count : DIM_UNKNOWN));
    TRY(op_expect_count(op, op_required(op, 2), x->shape.rank));
    TRY(op_integers(op, 2, &sizes));
    if (sizes.count < 0)
        return op_output_unknown(op, x->type, x->shape.rank);

    tensor_shape shape = shape_of(sizes.count, sizes.values);
    return op_set_output(op, 0, x->type, &shape);
}

static ingot_status unpool_run(op_context *op)
{
    const char *x = op_required(op, 0)->data;
    const int64_t *indices = op_required(op, 1)->data;
    const tensor *y = op_output(op, 0);
    size_t bytes = element_bytes(y);

    loop_fill(op, y, NULL);
    for (size_t i = 0; i < op_required(op, 0)->count; i++) {
        if ((uint64_t)indices[i] >= y->count)
            return OP_FAIL(op, "index %lld, at position %zu, is out of range for %s",
                           (long long)indices[i], i, tensor_label(y).text);
        memcpy((char *)y->data + (size_t)indices[i] * bytes, x + i * bytes, bytes);
    }
    return INGOT_OK;
}

const op_definition op_unpool_definition = {unpool_prepare, unpool_run, 0, NULL};
