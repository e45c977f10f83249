/* Refuses what a lowering has passed over, so that no setting is lost in silence. */
#include <string.h>

#include "formats/coreml/program/program.h"

/* The operands that may go unread, in the operations whose types begin so. */
static const struct {
    const char *type;
    const char *operand;
} idle_operands[] = {
    {"", "name"},

    /* These repeat what the outputs declare. */
    {"cast", "dtype"},
    {"constexpr_cast", "output_dtype"},
    {"make_list", "dtype"},
    {"make_list", "elem_shape"},
    {"reduce_arg", "output_dtype"},
    {"split", "num_splits"},
    {"topk", "output_indices_dtype"},
    {"topk", "return_indices"},

    /* These allow what is always so here, or tell what the values already are. */
    {"conv_quantized", "nbits"},
    {"gather", "validate_indices"},
    {"make_list", "dynamic_length"},
    {"scatter", "validate_indices"},
    {"topk", "sort"},

    /* These count only where another operand calls for them. */
    {"affine", "padding_value"},
    {"avg_pool", "ceil_mode"},
    {"avg_pool", "pad"},
    {"constexpr_affine_dequantize", "axis"},
    {"conv", "pad"},
    {"dequantize", "axis"},
    {"l2_pool", "ceil_mode"},
    {"l2_pool", "pad"},
    {"lstm", "bias_back"},
    {"lstm", "peephole_back"},
    {"lstm", "weight_hh_back"},
    {"lstm", "weight_ih_back"},
    {"max_pool", "ceil_mode"},
    {"max_pool", "pad"},
    {"quantize", "axis"},
    {"resample", "align_corners"},
    {"resample", "padding_value"},
    {"upsample_bilinear", "half_pixel_centers"},
};

static bool was_asked(const mil_operation *op, pb_bytes name)
{
    for (size_t i = 0; i < op->asked_count; i++)
        if (pb_is(name, op->asked[i]))
            return true;
    return false;
}

void mil_ask(mil_operation *op, const char *name)
{
    if (op->asked_count < COUNT_OF(op->asked) && !was_asked(op, pb_text(name)))
        op->asked[op->asked_count++] = name;
}

static bool is_idle(const char *type, pb_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(idle_operands); i++)
        if (pb_is(name, idle_operands[i].operand) &&
            strncmp(type, idle_operands[i].type, strlen(idle_operands[i].type)) == 0)
            return true;
    return false;
}

static void refuse_unread_in_map(mil_operation *op, const char *type, uint32_t field)
{
    pb_bytes rest = op->proto;

    for (pb_field entry; pb_next_of(&rest, field, &entry);) {
        pb_bytes name = pb_find(entry.bytes, MAP_KEY).bytes;
        if (!was_asked(op, name) && !is_idle(type, name))
            (void)MIL_UNSUPPORTED(op, "its %s \"%.*s\" is not supported",
                                  field == OPERATION_INPUT ? "input" : "attribute", PB_SHOW(name));
    }
}

void mil_refuse_unread(mil_operation *op, const char *type)
{
    EXPECT_FIELDS(op->graph, "the operation", op->proto, OPERATION_TYPE, OPERATION_INPUT,
                  OPERATION_OUTPUT, OPERATION_BLOCK, OPERATION_ATTRIBUTE);
    if (pb_count(op->proto, OPERATION_BLOCK) > op->blocks_asked)
        (void)MIL_UNSUPPORTED(op, "block %zu is one more than it takes", op->blocks_asked);
    if (strcmp(type, "custom_layer") == 0) /* which lists the operands that its class gets */
        return;
    refuse_unread_in_map(op, type, OPERATION_INPUT);
    refuse_unread_in_map(op, type, OPERATION_ATTRIBUTE);
}
