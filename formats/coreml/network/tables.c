/* Finds a layer's lowering. Each file of them has one table, which ends with a NULL kind. */
#include "formats/coreml/network/layer.h"
#include "formats/coreml/schema.h"

/* clang-format off */
#define LAYER_TABLES(X) \
    X(control) \
    X(custom) \
    X(elementwise) \
    X(activation) \
    X(reduction) \
    X(norm) \
    X(matmul) \
    X(random) \
    X(shape) \
    X(rank5) \
    X(movement) \
    X(indexing) \
    X(window) \
    X(resize) \
    X(recurrent)
/* clang-format on */

#define LAYER_DECLARATION(name) extern const layer_lowering name##_layers[];
LAYER_TABLES(LAYER_DECLARATION)

#define LAYER_TABLE(name) name##_layers,
static const layer_lowering *const layer_tables[] = {LAYER_TABLES(LAYER_TABLE)};

const layer_lowering *find_layer_lowering(pb_bytes layer, pb_field *params)
{
    *params = pb_choice(layer, LAYER_FIRST_KIND);
    for (size_t i = 0; i < COUNT_OF(layer_tables); i++)
        for (const layer_lowering *row = layer_tables[i]; row->kind; row++)
            if (row->field == params->number)
                return row;
    return NULL;
}
