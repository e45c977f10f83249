/* Converts elements to another type, by the rules of element.h; bit_cast keeps their bits. */
#include "formats/base/element.h"
#include "runtime/ops/core/operator.h"

enum { GROUP = 8 }; /* elements that fill whole bytes in any type */

static ingot_status cast_prepare(op_context *op)
{
    const cast_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);

    if (!ingot_type_bits(attributes->type))
        return FAIL(op->error, INGOT_UNSUPPORTED, "unknown type %u", (unsigned)attributes->type);
    op->is_view = attributes->type == x->type;
    return op_set_output(op, 0, attributes->type, &x->shape);
}

/* Adding to minus zero changes nothing, not even a zero's sign. */
static void widen_halves(const op_context *op, const uint16_t *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = -0.0f;
    op_kernels(op)->add_row_f32(ROW_F16, x, 1, y, count);
}

static void cast_share(const work_share *share)
{
    const tensor *x = op_required(share->op, 0);
    const tensor *y = op_output(share->op, 0);
    size_t first = share->first * GROUP;
    size_t count = size_min(share->end * GROUP, x->count) - first;
    const void *from = (const char *)x->data + type_bytes(x->type, first);
    void *to = (char *)y->data + type_bytes(y->type, first);

    if (HAS_TYPE(INGOT_F16) && x->type == INGOT_F16 && y->type == INGOT_F32)
        widen_halves(share->op, from, to, count);
    else
        elements_convert(x->type, from, y->type, to, count);
}

static ingot_status cast_run(op_context *op)
{
    op_parallel(op, cast_share, NULL, divide_up(op_output(op, 0)->count, GROUP), (size_t)8 * GROUP);
    return INGOT_OK;
}

static ingot_status bit_cast_prepare(op_context *op)
{
    const cast_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);

    if (ingot_type_bits(attributes->type) != ingot_type_bits(x->type))
        return OP_FAIL(op, "the bits of %s need a type of the same width", tensor_label(x).text);
    return op_set_output(op, 0, attributes->type, &x->shape);
}

const op_definition op_cast_definition = {cast_prepare, cast_run, OP_ANY_RANK | OP_ANY_WIDTH, NULL};
const op_definition op_bit_cast_definition = {bit_cast_prepare, op_copy_input,
                                              OP_ANY_RANK | OP_ANY_WIDTH, NULL};
