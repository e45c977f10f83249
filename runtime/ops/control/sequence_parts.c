/* split_entries(x, sizes) cuts a tensor along one axis into a sequence. `sizes` is a vector of each
 * part's, or one size for all but a shorter last. join_entries(sequence) is the reverse. */
#include <string.h>

#include "runtime/ops/control/sequence.h"

/* Rows of bytes, which are adjacent in a part, and lie apart in the whole. */
typedef struct {
    char *to;
    size_t to_stride;
    const char *from;
    size_t from_stride;
    size_t bytes;
} part_rows;

static void copy_part_rows(const work_share *share)
{
    part_rows rows = *(const part_rows *)share->job;

    for (size_t i = share->first; i < share->end; i++)
        memcpy(rows.to + i * rows.to_stride, rows.from + i * rows.from_stride, rows.bytes);
}

static void copy_part(const op_context *op, part_rows rows, size_t count)
{
    if (rows.bytes)
        op_parallel(op, copy_part_rows, &rows, count, rows.bytes / 8 + 8);
}

/* ---- Splitting ------------------------------------------------------------------------------- */

typedef struct {
    int axis;
    size_t parts;
} split_plan;

static ingot_status plan_split(op_context *op, split_plan *plan)
{
    const split_entries_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *sizes = op_required(op, 1);
    const int64_t *values = sizes->data;

    TRY(op_axis(op, attributes->axis, x->shape.rank, &plan->axis));

    int64_t left = x->shape.dims[plan->axis];
    if (attributes->drops_axis && (sizes->shape.rank || values[0] != 1))
        return OP_FAIL(op, "only parts of size 1 can do without their axis");
    if (!sizes->shape.rank && values[0] < 1)
        return OP_FAIL(op, "the parts cannot have size %lld", (long long)values[0]);
    plan->parts =
        sizes->shape.rank ? sizes->count : (size_t)(left / values[0] + (left % values[0] > 0));
    for (size_t i = 0; sizes->shape.rank && i < sizes->count && left >= 0; i++)
        left = values[i] < 0 ? -1 : left - values[i];
    if (sizes->shape.rank && left)
        return OP_FAIL(op, "the sizes of the parts do not add up to axis %d of %s", plan->axis,
                       tensor_label(x).text);
    return INGOT_OK;
}

/* Part number `index`, without data. It begins at *start, which moves on to its end. */
static tensor next_part(const op_context *op, int along, size_t index, int64_t *start)
{
    const split_entries_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *sizes = op_required(op, 1);
    int64_t size = ((const int64_t *)sizes->data)[sizes->shape.rank ? index : 0];
    tensor part = {.type = x->type};

    size = size < x->shape.dims[along] - *start ? size : x->shape.dims[along] - *start;
    *start += size;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axis != along || !attributes->drops_axis)
            part.shape.dims[part.shape.rank++] = axis == along ? size : x->shape.dims[axis];
    part.count = shape_product(&part.shape, 0, part.shape.rank);
    return part;
}

static ingot_status split_entries_prepare(op_context *op)
{
    const tensor *sizes = op_required(op, 1);
    split_plan plan;
    int64_t start = 0;
    size_t bytes = 0;

    TRY(op_expect_type(op, sizes, INGOT_I64));
    if (sizes->shape.rank > 1)
        return OP_FAIL(op, "expected one size or a vector of them, got %s",
                       tensor_label(sizes).text);
    TRY(op_need_data(op, 1));
    if (!shape_is_known(&op_required(op, 0)->shape) || !shape_is_known(&sizes->shape) ||
        (sizes->count && !sizes->data))
        return op_output_unknown(op, INGOT_U8, 1);
    for (size_t i = 0; i < sizes->count && op_is_converting(op); i++)
        if (dim_is_symbol(((const int64_t *)sizes->data)[i]))
            return op_output_unknown(op, INGOT_U8, 1);
    TRY(plan_split(op, &plan));
    for (size_t i = 0; i < plan.parts && bytes <= MAX_ELEMENTS;) {
        /* All but the last are alike where one size is given. */
        size_t alike = sizes->shape.rank || i ? 1 : size_max(plan.parts - 1, 1);
        tensor part = next_part(op, plan.axis, i, &start);
        size_t more = sequence_entry_bytes(&part);
        bytes =
            size_multiply(&more, alike) && more <= MAX_ELEMENTS ? bytes + more : MAX_ELEMENTS + 1;
        start *= (int64_t)alike;
        i += alike;
    }
    return op_set_output(op, 0, INGOT_U8, &(tensor_shape){1, {(int64_t)bytes}});
}

static ingot_status split_entries_run(op_context *op)
{
    const tensor *x = op_required(op, 0);
    char *entry = op_output(op, 0)->data;
    split_plan plan;
    int64_t start = 0;
    size_t taken = 0; /* of each row */

    TRY(plan_split(op, &plan));

    size_t rows = x->count ? shape_product(&x->shape, 0, plan.axis) : 1;
    for (size_t i = 0; i < plan.parts && !arena_is_cancelled(op->call); i++) {
        tensor part = next_part(op, plan.axis, i, &start);
        char *data = sequence_begin_entry(entry, &part);
        size_t bytes = tensor_bytes(&part) / rows;
        if (bytes)
            copy_part(op,
                      (part_rows){data, bytes, (const char *)x->data + taken,
                                  tensor_bytes(x) / rows, bytes},
                      rows);
        taken += bytes;
        entry += sequence_entry_bytes(&part);
    }
    return INGOT_OK;
}

/* ---- Joining --------------------------------------------------------------------------------- */

/* The shape that an element has in the whole. */
static ingot_status shape_in_whole(op_context *op, const tensor *element, tensor_shape *shape,
                                   int *along)
{
    const join_entries_attributes *attributes = op_attributes(op);
    int added = attributes->adds_axis != 0;

    TRY(sequence_expect_element(op, &attributes->element, element));
    if (ingot_type_bits(element->type) < 8)
        return FAIL(op->error, INGOT_UNSUPPORTED, "%s must be cast to a wider type first",
                    tensor_label(element).text);
    if (element->shape.rank + added > INGOT_MAX_RANK)
        return FAIL(op->error, INGOT_UNSUPPORTED, "the output is over the limit of rank %d",
                    INGOT_MAX_RANK);
    shape->rank = element->shape.rank + added;
    TRY(op_axis(op, attributes->axis, shape->rank, along));
    for (int axis = 0, own = 0; axis < shape->rank; axis++)
        shape->dims[axis] = added && axis == *along ? 1 : element->shape.dims[own++];
    return INGOT_OK;
}

static ingot_status join_entries_prepare(op_context *op)
{
    const join_entries_attributes *attributes = op_attributes(op);
    const tensor *sequence = op_required(op, 0);
    int rank = attributes->element.rank;
    size_t offset = 0;
    tensor first;
    tensor_shape whole = {0};
    int along = 0;

    TRY(op_need_data(op, 0));
    if (!sequence->data && op_is_converting(op)) {
        int added = attributes->adds_axis != 0;
        rank = rank < 0 || rank > INGOT_MAX_RANK - added ? RANK_UNKNOWN : rank + added;
        return op_output_unknown(op, attributes->element.type, rank);
    }
    if (!sequence_next(sequence, &offset, &first))
        return OP_FAIL(op, "there is no element");
    TRY(shape_in_whole(op, &first, &whole, &along));
    for (tensor element; sequence_next(sequence, &offset, &element);) {
        tensor_shape shape = {0};
        TRY(shape_in_whole(op, &element, &shape, &(int){0}));

        int64_t size = shape.dims[along];
        shape.dims[along] = whole.dims[along];
        if (!shapes_equal(&shape, &whole) || size > INT64_MAX - whole.dims[along])
            return OP_FAIL(op, "cannot join %s and %s along axis %d", tensor_label(&first).text,
                           tensor_label(&element).text, along);
        whole.dims[along] += size;
    }
    return op_set_output(op, 0, first.type, &whole);
}

static ingot_status join_entries_run(op_context *op)
{
    const join_entries_attributes *attributes = op_attributes(op);
    const tensor *y = op_output(op, 0);
    char *to = y->data;
    size_t offset = 0;
    int along = 0;

    TRY(op_axis(op, attributes->axis, y->shape.rank, &along));

    size_t rows = shape_product(&y->shape, 0, along);
    for (tensor element;
         !arena_is_cancelled(op->call) && sequence_next(op_required(op, 0), &offset, &element);) {
        size_t bytes = tensor_bytes(&element) / rows;
        copy_part(op, (part_rows){to, tensor_bytes(y) / rows, element.data, bytes, bytes}, rows);
        to += bytes;
    }
    return INGOT_OK;
}

const op_definition op_split_entries_definition = {split_entries_prepare, split_entries_run,
                                                   OP_ANY_RANK, NULL};
const op_definition op_join_entries_definition = {join_entries_prepare, join_entries_run,
                                                  OP_ANY_RANK, NULL};
