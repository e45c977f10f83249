/* pad(x, amounts, value, axes). The amounts are all the befores, then all the afters; a negative
 * one crops, which happens first. */
#include <string.h>

#include "runtime/ops/core/strided_loop.h"

typedef struct {
    tensor_shape shape;
    int64_t skipped[INGOT_MAX_RANK]; /* of the input */
    int64_t before[INGOT_MAX_RANK];  /* in the output */
    int64_t kept[INGOT_MAX_RANK];
} pad_box;

static ingot_status pad_axis(op_context *op, pad_box *box, int axis, int64_t before, int64_t after)
{
    const pad_attributes *attributes = op_attributes(op);
    int64_t *size = &box->shape.dims[axis];
    int64_t limit = (int64_t)MAX_ELEMENTS;

    if (!before && !after)
        return INGOT_OK;
    if (*size < 0 || dim_is_symbol(before) || dim_is_symbol(after)) {
        *size = DIM_UNKNOWN;
        return INGOT_OK;
    }
    if (before < -limit || before > limit || after < -limit || after > limit)
        return OP_FAIL(op, "the amounts for axis %d are out of range", axis);
    box->skipped[axis] = before < 0 ? -before : 0;
    box->before[axis] = before > 0 ? before : 0;
    box->kept[axis] = *size - box->skipped[axis] + (after < 0 ? after : 0);
    *size += before + after;
    if (*size > 0 && box->kept[axis] <= 0 && attributes->mode != PAD_CONSTANT)
        return OP_FAIL(op, "axis %d has no elements to repeat", axis);
    return INGOT_OK;
}

static ingot_status find_pad_box(op_context *op, pad_box *box)
{
    integer_list amounts;
    integer_list axes;
    unsigned mask = 0;

    TRY(op_integers(op, 1, &amounts));
    TRY(op_integers(op, 3, &axes));
    *box = (pad_box){.shape = op_required(op, 0)->shape};
    memcpy(box->kept, box->shape.dims, sizeof box->kept);
    if (amounts.count < 0 || !integers_are_known(&axes)) {
        for (int axis = 0; axis < box->shape.rank; axis++)
            box->shape.dims[axis] = DIM_UNKNOWN;
        return INGOT_OK;
    }
    for (; !op_input(op, 3) && axes.count < box->shape.rank; axes.count++)
        axes.values[axes.count] = axes.count;
    if (amounts.count != 2 * axes.count)
        return OP_FAIL(op, "expected %d amounts, got %d", 2 * axes.count, amounts.count);
    TRY(op_axes(op, &axes, box->shape.rank, &mask));
    for (int i = 0; i < axes.count; i++)
        TRY(pad_axis(op, box, (int)axes.values[i], amounts.values[i],
                     amounts.values[axes.count + i]));
    return INGOT_OK;
}

static ingot_status pad_prepare(op_context *op)
{
    const pad_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    pad_box box;

    if (attributes->mode >= PAD_MODE_COUNT)
        return FAIL(op->error, INGOT_UNSUPPORTED, "unknown mode %u", (unsigned)attributes->mode);
    TRY(op_expect_type(op, op_input(op, 2), x->type));
    TRY(op_expect_count(op, op_input(op, 2), 1));
    TRY(find_pad_box(op, &box));
    return op_set_output(op, 0, x->type, &box.shape);
}

/* Which of `size` elements stands at a position outside them. */
static int64_t fold_position(uint32_t mode, int64_t position, int64_t size)
{
    if (mode == PAD_EDGE || size <= 1)
        return position < 0 ? 0 : size - 1;

    int64_t period = mode == PAD_WRAP ? size : 2 * size - 2;
    position = (position % period + period) % period;
    return position < size ? position : period - position;
}

/* Fills positions `first` to `end` of one axis from the middle, where `plane` has position 0. Those
 * whose sources go up, go down or stay are copied together. */
static void fill_margin(const op_context *op, const strided_loop *plane, int along, int64_t first,
                        int64_t end)
{
    uint32_t mode = ((const pad_attributes *)op_attributes(op))->mode;
    int64_t size = (int64_t)plane->sizes[along];
    ptrdiff_t stride = plane->strides[0][along];

    for (int64_t count = 1; first < end; first += count) {
        strided_loop loop = *plane;
        int64_t source = fold_position(mode, first, size);
        int64_t step = fold_position(mode, first + 1, size) - source;

        count = 1;
        while (first + count < end &&
               fold_position(mode, first + count, size) == source + count * step)
            count++;
        loop.sizes[along] = (size_t)count;
        loop.data[0] += (ptrdiff_t)first * stride;
        loop.data[1] += (ptrdiff_t)source * stride;
        loop.strides[1][along] = (ptrdiff_t)step * stride;
        loop_copy(op, &loop, element_bytes(op_output(op, 0)));
    }
}

/* Fills the margins of one axis from the output itself. The axes before it are done already, and
 * those after it only have their middles. */
static void fill_margins(const op_context *op, const pad_box *box, int along)
{
    const tensor *y = op_output(op, 0);
    strided_loop plane = loop_over(&y->shape);

    loop_add(&plane, y);
    loop_add(&plane, y);
    for (int axis = along; axis < plane.rank; axis++) {
        plane.sizes[axis] = (size_t)box->kept[axis];
        plane.data[0] += (ptrdiff_t)box->before[axis] * plane.strides[0][axis];
    }
    plane.data[1] = plane.data[0];
    fill_margin(op, &plane, along, -box->before[along], 0);
    fill_margin(op, &plane, along, box->kept[along], y->shape.dims[along] - box->before[along]);
}

static ingot_status pad_run(op_context *op)
{
    const pad_attributes *attributes = op_attributes(op);
    const tensor *y = op_output(op, 0);
    strided_loop middle = loop_over(&y->shape);
    pad_box box;

    TRY(find_pad_box(op, &box));
    if (attributes->mode == PAD_CONSTANT)
        loop_fill(op, y, op_input_data(op, 2));
    for (int axis = 0; axis < middle.rank; axis++)
        if (box.kept[axis] <= 0)
            return INGOT_OK;
    loop_add(&middle, y);
    loop_add(&middle, op_required(op, 0));
    for (int axis = 0; axis < middle.rank; axis++) {
        middle.sizes[axis] = (size_t)box.kept[axis];
        middle.data[0] += (ptrdiff_t)box.before[axis] * middle.strides[0][axis];
        middle.data[1] += (ptrdiff_t)box.skipped[axis] * middle.strides[1][axis];
    }
    loop_copy(op, &middle, element_bytes(y));
    for (int axis = 0; axis < y->shape.rank && attributes->mode != PAD_CONSTANT; axis++)
        fill_margins(op, &box, axis);
    return INGOT_OK;
}

const op_definition op_pad_definition = {pad_prepare, pad_run, 0, NULL};
