/* Finds lowerings. Each layer_*.c and mil_*.c file has one table, which ends with a NULL name. */
#include "formats/coreml/layer.h"
#include "formats/coreml/operation.h"
#include "formats/coreml/schema.h"

/* clang-format off */
#define LAYER_TABLES(X) \
    X(control) \
    X(custom) \
    X(elementwise) \
    X(activation) \
    X(reduction) \
    X(norm) \
    X(product) \
    X(random) \
    X(shape) \
    X(rank5) \
    X(movement) \
    X(slice) \
    X(indexing) \
    X(selection) \
    X(window) \
    X(resize) \
    X(recurrent)

#define OPERATION_TABLES(X) \
    X(control) \
    X(custom) \
    X(elementwise) \
    X(activation) \
    X(reduction) \
    X(norm) \
    X(product) \
    X(random) \
    X(shape) \
    X(movement) \
    X(slice) \
    X(indexing) \
    X(selection) \
    X(window) \
    X(resize) \
    X(recurrent) \
    X(list) \
    X(compression)
/* clang-format on */

#define LAYER_DECLARATION(name) extern const layer_lowering name##_layers[];
#define OPERATION_DECLARATION(name) extern const mil_lowering name##_operations[];
LAYER_TABLES(LAYER_DECLARATION)
OPERATION_TABLES(OPERATION_DECLARATION)

#define LAYER_TABLE(name) name##_layers,
#define OPERATION_TABLE(name) name##_operations,
static const layer_lowering *const layer_tables[] = {LAYER_TABLES(LAYER_TABLE)};
static const mil_lowering *const operation_tables[] = {OPERATION_TABLES(OPERATION_TABLE)};

const layer_lowering *find_layer_lowering(pb_bytes layer, pb_field *params)
{
    *params = pb_choice(layer, LAYER_FIRST_KIND);
    for (size_t i = 0; i < COUNT_OF(layer_tables); i++)
        for (const layer_lowering *row = layer_tables[i]; row->kind; row++)
            if (row->field == params->number)
                return row;
    return NULL;
}

const mil_lowering *find_mil_lowering(pb_bytes type)
{
    for (size_t i = 0; i < COUNT_OF(operation_tables) && type.size; i++)
        for (const mil_lowering *row = operation_tables[i]; row->type; row++)
            if ((uint8_t)row->type[0] == type.data[0] && pb_is(type, row->type))
                return row;
    return NULL;
}
