/* A node's attributes. */
#include <string.h>

#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"
#include "formats/source/constants.h"

static pb_bytes named_attribute(pb_bytes proto, uint32_t field, pb_bytes name)
{
    for (pb_field attribute; pb_next_of(&proto, field, &attribute);)
        if (pb_same(pb_find(attribute.bytes, ATTRIBUTE_NAME).bytes, name))
            return attribute.bytes;
    return (pb_bytes){0};
}

pb_bytes onnx_resolve_attribute(const onnx_node *node, pb_bytes attribute)
{
    pb_bytes fallback = {0};

    for (const onnx_scope *scope = node->scope; scope->call; scope = scope->call->scope) {
        pb_bytes name = pb_find(attribute, ATTRIBUTE_REFERENCE).bytes;
        if (!name.size)
            break;

        pb_bytes preset = named_attribute(scope->function, FUNCTION_DEFAULT, name);
        fallback = preset.size ? preset : fallback;
        attribute = named_attribute(scope->call->proto, NODE_ATTRIBUTE, name);
    }
    return attribute.size ? attribute : fallback;
}

pb_bytes onnx_attribute(const onnx_node *node, const char *name)
{
    pb_bytes rest = node->proto;
    pb_field attribute;

    for (size_t i = 0; pb_next_of(&rest, NODE_ATTRIBUTE, &attribute); i++) {
        if (pb_is(pb_find(attribute.bytes, ATTRIBUTE_NAME).bytes, name)) {
            node->read_attributes[i] = true;
            return onnx_resolve_attribute(node, attribute.bytes);
        }
    }
    return (pb_bytes){0};
}

/* The field that has the value. Early files do not say, and leave it to be found. */
static uint64_t value_field(pb_bytes attribute)
{
    uint64_t kind = pb_find(attribute, ATTRIBUTE_KIND).scalar;

    for (pb_field field; !kind && pb_next(&attribute, &field);)
        if (field.number >= ATTRIBUTE_FLOAT && field.number <= ATTRIBUTE_STRINGS)
            return field.number;
    return kind + 1;
}

/* A value in another field would read as zero, or as nothing. */
static pb_bytes typed_attribute(const onnx_node *node, const char *name, uint32_t field)
{
    static const char *const types[] = {[ATTRIBUTE_FLOAT] = "a float",
                                        [ATTRIBUTE_INT] = "an integer",
                                        [ATTRIBUTE_STRING] = "a string",
                                        [ATTRIBUTE_INTS] = "a list of integers"};
    pb_bytes attribute = onnx_attribute(node, name);
    uint64_t own = value_field(attribute);

    if (own >= ATTRIBUTE_FLOAT && own != field)
        (void)ONNX_INVALID(node, "the attribute \"%s\" must be %s", name, types[field]);
    return attribute;
}

bool onnx_has(const onnx_node *node, const char *name)
{
    return onnx_attribute(node, name).size != 0;
}

int64_t onnx_int(const onnx_node *node, const char *name, int64_t fallback)
{
    pb_bytes attribute = typed_attribute(node, name, ATTRIBUTE_INT);

    return attribute.size ? (int64_t)pb_find(attribute, ATTRIBUTE_INT).scalar : fallback;
}

static int32_t narrow_int(onnx_node *node, const char *name, int64_t value)
{
    if (value >= INT32_MIN && value <= INT32_MAX)
        return (int32_t)value;
    (void)ONNX_INVALID(node, "%s = %lld is out of range", name, (long long)value);
    return 0;
}

int32_t onnx_int32(onnx_node *node, const char *name, int32_t fallback)
{
    return narrow_int(node, name, onnx_int(node, name, fallback));
}

float onnx_float(const onnx_node *node, const char *name, float fallback)
{
    pb_bytes attribute = typed_attribute(node, name, ATTRIBUTE_FLOAT);

    return attribute.size ? pb_float(pb_find(attribute, ATTRIBUTE_FLOAT).scalar) : fallback;
}

bool onnx_flag(const onnx_node *node, const char *name, bool fallback)
{
    int64_t value = onnx_int(node, name, fallback);

    if (value != 0 && value != 1)
        (void)ONNX_UNSUPPORTED(node, "%s = %lld is not supported", name, (long long)value);
    return value != 0;
}

ingot_type onnx_type(onnx_node *node, const char *name, ingot_type fallback)
{
    if (fallback && !onnx_has(node, name))
        return fallback;
    return onnx_element_type(node->graph, (uint64_t)onnx_int(node, name, 0));
}

uint32_t onnx_choice(onnx_node *node, const char *name, const char *const *choices)
{
    pb_bytes text = pb_find(typed_attribute(node, name, ATTRIBUTE_STRING), ATTRIBUTE_STRING).bytes;

    for (uint32_t i = 0; choices[i]; i++)
        if (!text.size || pb_is(text, choices[i]))
            return i;
    (void)ONNX_UNSUPPORTED(node, "%s = \"%.*s\" is not supported", name, PB_SHOW(text));
    return 0;
}

size_t onnx_int32s(onnx_node *node, const char *name, int32_t *values, size_t capacity)
{
    pb_scalars list =
        pb_scalars_of(typed_attribute(node, name, ATTRIBUTE_INTS), ATTRIBUTE_INTS, PB_VARINT);
    size_t count = 0;

    for (uint64_t value = 0; pb_next_scalar(&list, &value); count++) {
        if (count == capacity) {
            (void)ONNX_UNSUPPORTED(node, "%s is over the limit of %zu values", name, capacity);
            break;
        }
        values[count] = narrow_int(node, name, (int64_t)value);
    }
    return count;
}

static graph_value *texts_of(model_graph *graph, pb_bytes attribute, uint32_t number)
{
    pb_bytes rest = attribute;
    size_t bytes = 0;

    for (pb_field text; pb_next_of(&rest, number, &text);)
        bytes += text.bytes.size + 1;

    tensor_shape shape = {1, {(int64_t)size_max(bytes, 1)}};
    graph_value *value = graph_constant(graph, INGOT_U8, &shape, LAYOUT_ROWS);
    char *next = value->block ? memset(value->block, 0, (size_t)shape.dims[0]) : NULL;
    for (pb_field text; next && pb_next_of(&attribute, number, &text); next += text.bytes.size + 1)
        if (text.bytes.size)
            memcpy(next, text.bytes.data, text.bytes.size);
    return value;
}

graph_value *onnx_attribute_value(onnx_node *node, pb_bytes attribute)
{
    model_graph *graph = node->graph;
    uint64_t field = value_field(attribute);
    graph_value *scalar = NULL;

    switch (field) {
    case ATTRIBUTE_FLOAT:
        return graph_number(graph, INGOT_F32, pb_float(pb_find(attribute, ATTRIBUTE_FLOAT).scalar));
    case ATTRIBUTE_INT:
        scalar = graph_number(graph, INGOT_I64, 0);
        if (scalar->block)
            *(uint64_t *)scalar->block = pb_find(attribute, ATTRIBUTE_INT).scalar;
        return scalar;
    case ATTRIBUTE_TENSOR:
        return onnx_tensor(graph, pb_find(attribute, ATTRIBUTE_TENSOR).bytes);
    case ATTRIBUTE_FLOATS:
        return graph_scalar_vector(graph, INGOT_F32,
                                   pb_scalars_of(attribute, ATTRIBUTE_FLOATS, PB_FIXED32));
    case ATTRIBUTE_INTS:
        return graph_scalar_vector(graph, INGOT_I64,
                                   pb_scalars_of(attribute, ATTRIBUTE_INTS, PB_VARINT));
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_STRINGS:
        return texts_of(graph, attribute, (uint32_t)field);
    default:
        return ONNX_UNSUPPORTED(node, "attribute \"%.*s\" is not numbers, a dense tensor or text",
                                PB_SHOW(pb_find(attribute, ATTRIBUTE_NAME).bytes));
    }
}

graph_value *onnx_list(onnx_node *node, const char *name, size_t index)
{
    graph_value *x = onnx_optional(node, index);

    if (x)
        return graph_cast(node->graph, x, INGOT_I64);

    pb_bytes attribute = typed_attribute(node, name, ATTRIBUTE_INTS);
    if (!attribute.size)
        return NULL;
    return graph_scalar_vector(node->graph, INGOT_I64,
                               pb_scalars_of(attribute, ATTRIBUTE_INTS, PB_VARINT));
}

size_t onnx_subgraph_outputs(const onnx_node *node, const char *attribute)
{
    return pb_count(pb_find(onnx_attribute(node, attribute), ATTRIBUTE_GRAPH).bytes, GRAPH_OUTPUT);
}
