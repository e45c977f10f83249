/* Converts elements to another type, by the rules of element.h; or with bit_cast, keeps their bits.
 */
#include "formats/flat/element.h"
#include "runtime/ops/operator.h"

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

static void cast_share(const work_share *share)
{
    const tensor *x = op_required(share->op, 0);
    const tensor *y = op_output(share->op, 0);
    size_t first = share->first * GROUP;

    elements_convert(x->type, (const char *)x->data + type_bytes(x->type, first), y->type,
                     (char *)y->data + type_bytes(y->type, first),
                     size_min(share->end * GROUP, x->count) - first);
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
