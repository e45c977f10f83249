/* What shape rules are made of: checks of the inputs, and the sizing of outputs and scratch. */
#include "runtime/ops/core/operator.h"

ingot_status op_expect_types(op_context *op, const tensor *x, uint32_t types)
{
    const char *separator = "";

    if (!x || types & TYPE_BIT(x->type))
        return INGOT_OK;
    if (!HAS_PLANNER)
        return FAIL(op->error, INGOT_UNSUPPORTED, "wrong type");
    report(op->error, INGOT_UNSUPPORTED, "expected ");
    for (ingot_type type = 0; type < INGOT_TYPE_COUNT; type++) {
        if (types & TYPE_BIT(type)) {
            report_append(op->error, "%s%s", separator, ingot_type_name(type));
            separator = " or ";
        }
    }
    report_append(op->error, ", got %s", tensor_label(x).text);
    return INGOT_UNSUPPORTED;
}

ingot_status op_expect_type(op_context *op, const tensor *x, ingot_type type)
{
    return op_expect_types(op, x, TYPE_BIT(type));
}

ingot_status op_expect_count(op_context *op, const tensor *x, int64_t count)
{
    if (x && shape_is_known(&x->shape) && !dims_may_match((int64_t)x->count, count))
        return OP_FAIL(op, "expected %lld elements, got %s", (long long)count,
                       tensor_label(x).text);
    return INGOT_OK;
}

ingot_status op_axis(op_context *op, int64_t axis, int rank, int *result)
{
    if (axis < -rank || axis >= rank)
        return OP_FAIL(op, "axis %lld is out of range for rank %d", (long long)axis, rank);
    *result = (int)(axis < 0 ? axis + rank : axis);
    return INGOT_OK;
}

ingot_status op_axes(op_context *op, integer_list *axes, int rank, unsigned *mask)
{
    *mask = 0;
    for (int i = 0; i < axes->count; i++) {
        int axis = 0;
        TRY(op_axis(op, axes->values[i], rank, &axis));
        if (*mask >> axis & 1)
            return OP_FAIL(op, "axis %d is listed twice", axis);
        *mask |= 1u << axis;
        axes->values[i] = axis;
    }
    return INGOT_OK;
}

ingot_status op_need_data(op_context *op, uint32_t index)
{
    if (op_required(op, index)->is_known || op_is_converting(op))
        return INGOT_OK;
    if (op->links[index] >= op->available)
        return INGOT_DATA_DEPENDENT;
    op->has_read_data = true;
    return INGOT_OK;
}

ingot_status op_integers(op_context *op, uint32_t index, integer_list *list)
{
    const tensor *x = op_input(op, index);

    list->count = x && !shape_is_known(&x->shape) ? -1 : 0;
    TRY(op_expect_type(op, x, INGOT_I64));
    if (!x || !x->count)
        return INGOT_OK;
    if (x->count > COUNT_OF(list->values))
        return OP_FAIL(op, "%s is too long a list: the limit is rank %d", tensor_label(x).text,
                       INGOT_MAX_RANK);
    TRY(op_need_data(op, index));

    const int64_t *values = x->data;
    for (; list->count < (int)x->count; list->count++) {
        int64_t value = values ? values[list->count] : DIM_UNKNOWN;
        if (dim_is_symbol(value) && !op_is_converting(op))
            value = DIM_UNKNOWN + 1; /* as far out of any range, and no symbol */
        list->values[list->count] = value;
    }
    return INGOT_OK;
}

bool integers_are_known(const integer_list *list)
{
    for (int i = 0; i < list->count; i++)
        if (dim_is_symbol(list->values[i]))
            return false;
    return list->count >= 0;
}

ingot_status op_set_output(op_context *op, uint32_t index, ingot_type type,
                           const tensor_shape *shape)
{
    tensor_shape known = *shape;
    size_t count = 0;

    for (int axis = 0; axis < shape->rank && op_is_converting(op); axis++)
        if (dim_is_symbol(known.dims[axis]))
            known.dims[axis] = 0;
    if (!shape_count(&known, &count) && !(op_is_converting(op) && shape->rank == RANK_UNKNOWN))
        return OP_FAIL(op, "the output, %s, has a negative size or too many elements",
                       describe_tensor(type, shape).text);
    *op_output(op, index) = (tensor){.shape = *shape, .count = count, .type = (uint16_t)type};
    return INGOT_OK;
}

ingot_status op_output_like(op_context *op, uint32_t index, const tensor *x)
{
    return op_set_output(op, index, x->type, &x->shape);
}

ingot_status op_output_unknown(op_context *op, ingot_type type, int rank)
{
    tensor_shape shape = {.rank = rank};

    if (rank < RANK_UNKNOWN || rank > INGOT_MAX_RANK)
        return FAIL(op->error, INGOT_UNSUPPORTED, "rank %d is over the limit of %d", rank,
                    INGOT_MAX_RANK);
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = DIM_UNKNOWN;
    return op_set_output(op, 0, type, &shape);
}

bool op_is_sized(const op_context *op)
{
    for (uint32_t i = 0; i < op->input_count && op_is_converting(op); i++)
        if (op_input(op, i) && !shape_is_known(&op_required(op, i)->shape))
            return false;
    return op_output(op, 0)->count != 0;
}

ingot_status op_need_scratch(op_context *op, size_t bytes)
{
    if (bytes > MAX_ELEMENTS)
        return FAIL(op->error, INGOT_NO_MEMORY, "%zu bytes of scratch memory are too many", bytes);
    op->scratch_bytes = round_up(bytes, op->saves_memory ? INGOT_ALIGNMENT : TENSOR_ALIGNMENT);
    return INGOT_OK;
}
