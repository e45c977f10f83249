/* Refuses what a node has and its lowering did not ask for. Operators gain attributes and inputs,
 * in some domains without a new version, and to skip one would be to give a wrong result. */
#include <string.h>

#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

#define PLACE(index) (UINT32_C(1) << (index))

/* What cannot change a result when the lowering leaves it unread. */
typedef struct {
    const char *kind; /* "" for any standard operator */
    const char *attributes[4];
    uint32_t inputs;
    uint32_t outputs; /* to use one is still an error */
} harmless_parts;

static const harmless_parts harmless[] = {
    /* Hints and permissions. */
    {"", .attributes = {"broadcast", "consumed_inputs", "output_sequence"}},
    {"LinearAttention", .attributes = {"chunk_size"}},
    {"TopK", .attributes = {"sorted"}},
    {"com.microsoft.EmbedLayerNormalization", .attributes = {"mask_index_type"}},

    /* A precision, which Ingot's is no lower than. */
    {"Range", .attributes = {"stash_type"}},
    {"com.microsoft.MatMulNBits", .attributes = {"accuracy_level"}},

    /* For training alone. */
    {"BatchNormalization", .attributes = {"is_test", "momentum", "spatial"},
     .outputs = PLACE(1) | PLACE(2) | PLACE(3) | PLACE(4)},
    {"Dropout", .attributes = {"ratio", "seed"}, .inputs = PLACE(1)},

    /* For a mode or a form that the node does not have. */
    {"Attention", .attributes = {"kv_num_heads", "q_num_heads"}},
    {"Optional", .attributes = {"type"}},
    {"QuantizeLinear", .attributes = {"saturate"}},
    {"Resize", .inputs = PLACE(1)},
    {"Scan", .attributes = {"scan_output_axes", "scan_output_directions"}},
    {"SplitToSequence", .attributes = {"keepdims"}},
    {"com.microsoft.Attention", .attributes = {"rotary_embedding_dim"}, .inputs = PLACE(6)},
    {"com.microsoft.FusedGemm", .attributes = {"activation_gamma"}},
    {"com.microsoft.GroupQueryAttention",
     .attributes = {"kv_cache_bit_width", "qk_norm_epsilon", "rotary_interleaved"},
     .inputs = PLACE(7) | PLACE(8) | PLACE(9) | PLACE(12) | PLACE(13)},
};

static const harmless_parts *harmless_in(const char *kind)
{
    static const harmless_parts nothing = {0};

    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strcmp(harmless[i].kind, kind) == 0)
            return &harmless[i];
    return &nothing;
}

static bool lists_attribute(const harmless_parts *parts, pb_bytes name)
{
    for (size_t i = 0; i < COUNT_OF(parts->attributes) && parts->attributes[i]; i++)
        if (pb_is(name, parts->attributes[i]))
            return true;
    return false;
}

static bool lists_place(uint32_t places, size_t index)
{
    return index < 32 && places & PLACE(index);
}

/* ONNX leaves names that begin with two underscores to tools, for their own notes. */
static bool is_tool_note(pb_bytes name)
{
    return name.size >= 2 && memcmp(name.data, "__", 2) == 0;
}

static void refuse_attributes(const onnx_node *node, const harmless_parts *own)
{
    bool is_standard = onnx_is_default_domain(pb_find(node->proto, NODE_DOMAIN).bytes);
    pb_bytes rest = node->proto;
    pb_field attribute;

    for (size_t i = 0; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute); i++) {
        pb_bytes name = pb_find(attribute.bytes, ATTRIBUTE_NAME).bytes;
        if (node->read_attributes[i] || is_tool_note(name) || lists_attribute(own, name) ||
            (is_standard && lists_attribute(harmless_in(""), name)))
            continue;
        if (onnx_resolve_attribute(node, attribute.bytes).size)
            (void)ONNX_UNSUPPORTED(node, "the attribute \"%.*s\" is not supported", PB_SHOW(name));
    }
}

void onnx_refuse_unread(const onnx_node *node)
{
    const harmless_parts *own = harmless_in(onnx_kind_of(node->proto).text);
    pb_bytes rest = node->proto;
    pb_field name;

    refuse_attributes(node, own);
    for (size_t i = 0; pb_next_of(&rest, NODE_INPUT, &name); i++)
        if (node->inputs[i] && !node->read_inputs[i] && !lists_place(own->inputs, i))
            (void)ONNX_UNSUPPORTED(node, "input %zu, \"%.*s\", is not supported", i,
                                   PB_SHOW(name.bytes));
    rest = node->proto;
    for (size_t i = 0; pb_next_of(&rest, NODE_OUTPUT, &name); i++)
        if (name.bytes.size && !node->outputs[i] && !lists_place(own->outputs, i))
            (void)ONNX_UNSUPPORTED(node, "output %zu, \"%.*s\", is not supported", i,
                                   PB_SHOW(name.bytes));
}
