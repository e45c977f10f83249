/* Finds an operator's lowering. Each file of them has one table, which ends with a NULL type. */
#include <string.h>

#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

/* clang-format off */
#define TABLE_LIST(X) \
    X(elementwise) \
    X(movement) \
    X(layer) \
    X(reduction) \
    X(random) \
    X(control) \
    X(sequence) \
    X(activation) \
    X(norm) \
    X(signal) \
    X(indexing) \
    X(arrangement) \
    X(selection) \
    X(class_loss) \
    X(pooling) \
    X(recurrent) \
    X(resize) \
    X(sampling) \
    X(transposed) \
    X(attention) \
    X(microsoft_attention) \
    X(grouped_attention) \
    X(rotary) \
    X(stateful) \
    X(transformer_norm) \
    X(fused) \
    X(quantized) \
    X(microsoft_quantized)
/* clang-format on */

#define TABLE_DECLARATION(name) extern const onnx_lowering onnx_##name##_lowerings[];
TABLE_LIST(TABLE_DECLARATION)

#define TABLE(name) onnx_##name##_lowerings,
static const onnx_lowering *const tables[] = {TABLE_LIST(TABLE)};

bool onnx_is_default_domain(pb_bytes domain)
{
    return !domain.size || pb_is(domain, "ai.onnx");
}

onnx_kind onnx_kind_of(pb_bytes node)
{
    pb_bytes domain = pb_find(node, NODE_DOMAIN).bytes;
    pb_bytes type = pb_find(node, NODE_TYPE).bytes;
    onnx_kind kind = {""};

    if (!onnx_is_default_domain(domain))
        text_append(kind.text, sizeof kind.text, "%.*s.", PB_SHOW(domain));
    text_append(kind.text, sizeof kind.text, "%.*s", PB_SHOW(type));
    return kind;
}

const onnx_lowering *onnx_find_lowering(pb_bytes node)
{
    onnx_kind kind = onnx_kind_of(node);

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const onnx_lowering *row = tables[i]; row->type; row++)
            if (row->type[0] == kind.text[0] && strcmp(row->type, kind.text) == 0)
                return row;
    return NULL;
}
