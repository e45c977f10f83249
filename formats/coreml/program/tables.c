/* Finds an operation's lowering. Each file of them has one table, which ends with a NULL type. */
#include "formats/coreml/program/operation.h"

/* clang-format off */
#define OPERATION_TABLES(X) \
    X(control) \
    X(custom) \
    X(elementwise) \
    X(activation) \
    X(reduction) \
    X(norm) \
    X(matmul) \
    X(random) \
    X(shape) \
    X(movement) \
    X(indexing) \
    X(window) \
    X(resize) \
    X(recurrent) \
    X(list) \
    X(compression)
/* clang-format on */

#define OPERATION_DECLARATION(name) extern const mil_lowering name##_operations[];
OPERATION_TABLES(OPERATION_DECLARATION)

#define OPERATION_TABLE(name) name##_operations,
static const mil_lowering *const operation_tables[] = {OPERATION_TABLES(OPERATION_TABLE)};

const mil_lowering *find_mil_lowering(pb_bytes type)
{
    for (size_t i = 0; i < COUNT_OF(operation_tables) && type.size; i++)
        for (const mil_lowering *row = operation_tables[i]; row->type; row++)
            if ((uint8_t)row->type[0] == type.data[0] && pb_is(type, row->type))
                return row;
    return NULL;
}
