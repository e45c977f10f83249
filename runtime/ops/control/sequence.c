/* pack(x) is the sequence of x alone, and unpack the reverse. entry_offsets(sequence) tells where
 * each entry begins, and where the last ends. Importers build most of the rest from these. */
#include "runtime/ops/control/sequence.h"

#include <string.h>

size_t sequence_entry_bytes(const tensor *element)
{
    return sizeof(flat_entry) + round_up(tensor_bytes(element), INGOT_ALIGNMENT);
}

char *sequence_begin_entry(void *to, const tensor *element)
{
    flat_entry entry = {.type = element->type, .rank = element->shape.rank};
    size_t bytes = tensor_bytes(element);
    char *data = (char *)to + sizeof entry;

    memcpy(entry.dims, element->shape.dims, (size_t)entry.rank * sizeof(int64_t));
    memcpy(to, &entry, sizeof entry);
    memset(data + bytes, 0, (0 - bytes) % INGOT_ALIGNMENT);
    return data;
}

void sequence_write_entry(void *to, const tensor *element)
{
    char *data = sequence_begin_entry(to, element);

    if (element->count)
        memcpy(data, element->data, tensor_bytes(element));
}

bool sequence_next(const tensor *sequence, size_t *offset, tensor *element)
{
    size_t left = tensor_bytes(sequence) - *offset;
    flat_entry entry;

    if (left < sizeof entry)
        return false;
    memcpy(&entry, (const char *)sequence->data + *offset, sizeof entry);
    if (!ingot_type_bits(entry.type) || entry.rank < 0 || entry.rank > INGOT_MAX_RANK)
        return false;
    *element = (tensor){.data = (char *)sequence->data + *offset + sizeof entry,
                        .shape = shape_of(entry.rank, entry.dims),
                        .type = (uint16_t)entry.type};
    if (!shape_count(&element->shape, &element->count) || sequence_entry_bytes(element) > left)
        return false;
    *offset += sequence_entry_bytes(element);
    return true;
}

ingot_status sequence_expect_element(op_context *op, const unpack_attributes *expected,
                                     const tensor *element)
{
    if (element->type != expected->type ||
        (expected->rank != RANK_UNKNOWN && element->shape.rank != expected->rank))
        return OP_FAIL(op, "expected %s of rank %d, got %s", ingot_type_name(expected->type),
                       (int)expected->rank, tensor_label(element).text);
    return INGOT_OK;
}

static ingot_status pack_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    int64_t bytes = shape_is_known(&x->shape) ? (int64_t)sequence_entry_bytes(x) : DIM_UNKNOWN;

    return op_set_output(op, 0, INGOT_U8, &(tensor_shape){1, {bytes}});
}

static ingot_status pack_run(op_context *op)
{
    sequence_write_entry(op_output(op, 0)->data, op_required(op, 0));
    return INGOT_OK;
}

static ingot_status unpack_prepare(op_context *op)
{
    const unpack_attributes *expected = op_attributes(op);
    tensor element;

    TRY(op_need_data(op, 0));
    if (!op_required(op, 0)->data)
        return op_output_unknown(op, expected->type, expected->rank);
    if (!sequence_next(op_required(op, 0), &(size_t){0}, &element))
        return OP_FAIL(op, "there is no element");
    TRY(sequence_expect_element(op, expected, &element));
    return op_output_like(op, 0, &element);
}

static ingot_status unpack_run(op_context *op)
{
    const tensor *y = op_output(op, 0);

    memcpy(y->data, (const char *)op_required(op, 0)->data + sizeof(flat_entry), tensor_bytes(y));
    return INGOT_OK;
}

/* Returns how many there are. `offsets` may be NULL. */
static int64_t list_offsets(const tensor *sequence, int64_t *offsets)
{
    size_t offset = 0;
    int64_t count = 0;
    tensor element;

    do {
        if (offsets)
            offsets[count] = (int64_t)offset;
        count++;
    } while (sequence_next(sequence, &offset, &element));
    return count;
}

static ingot_status offsets_prepare(op_context *op)
{
    const tensor *sequence = op_required(op, 0);

    TRY(op_need_data(op, 0));
    return op_set_output(
        op, 0, INGOT_I64,
        &(tensor_shape){1, {sequence->data ? list_offsets(sequence, NULL) : DIM_UNKNOWN}});
}

static ingot_status offsets_run(op_context *op)
{
    list_offsets(op_required(op, 0), op_output(op, 0)->data);
    return INGOT_OK;
}

const op_definition op_pack_definition = {pack_prepare, pack_run, OP_ANY_RANK | OP_ANY_WIDTH, NULL};
const op_definition op_unpack_definition = {unpack_prepare, unpack_run, OP_ANY_RANK, NULL};
const op_definition op_entry_offsets_definition = {offsets_prepare, offsets_run, OP_ANY_RANK, NULL};
