#include "runtime/ops/movement/indexing.h"

#include <string.h>

#include "runtime/ops/elementwise/binary.h"

ingot_status indices_check(op_context *op, int first_axis, int depth)
{
    const tensor *x = op_required(op, 0);
    const tensor *indices = op_required(op, 1);
    const int64_t *values = indices->data;

    for (int axis = first_axis; axis < first_axis + depth; axis++) {
        int64_t size = x->shape.dims[axis];
        for (size_t i = (size_t)(axis - first_axis); i < indices->count; i += (size_t)depth)
            if (values[i] < -size || values[i] >= size)
                return OP_FAIL(op, "index %lld, at position %zu, is out of range for axis %d of %s",
                               (long long)values[i], i, axis, tensor_label(x).text);
    }
    return INGOT_OK;
}

ingot_status scatter_prepare(op_context *op, const tensor_shape *needed)
{
    uint32_t combine = ((const scatter_attributes *)op_attributes(op))->combine;
    const tensor *x = op_required(op, 0);
    const tensor *updates = op_required(op, 2);
    bool matches = updates->shape.rank == needed->rank;

    bool is_known = combine == OP_ADD || combine == OP_MULTIPLY || combine == OP_MINIMUM ||
                    combine == OP_MAXIMUM;
    if (combine && !(is_known && op_definition_of(combine)))
        return FAIL(op->error, INGOT_UNSUPPORTED, "unknown reduction %u", (unsigned)combine);
    if (combine)
        TRY(op_expect_types(op, x, NUMBER_TYPES));
    TRY(op_expect_type(op, updates, x->type));
    for (int axis = 0; axis < needed->rank && matches; axis++)
        matches = dims_may_match(updates->shape.dims[axis], needed->dims[axis]);
    if (!matches)
        return OP_FAIL(op, "expected updates of %s, got %s", describe_tensor(x->type, needed).text,
                       tensor_label(updates).text);
    return op_output_like(op, 0, x);
}

void scatter_update(const op_context *op, char *place, char *updates, size_t count)
{
    uint32_t combine = ((const scatter_attributes *)op_attributes(op))->combine;
    const tensor *y = op_output(op, 0);
    ptrdiff_t stride = (ptrdiff_t)element_bytes(y);

    if (!combine) {
        memcpy(place, updates, count * (size_t)stride);
        return;
    }

    const binary_rows *rows = op_definition_of(combine)->detail;
    strided_row row = {op, rows, count, {place, place, updates}, {stride, stride, stride}};
    binary_row_for(rows, y->type)(&row);
}
