/* What a lowering sees of an ML Program's operation, and the tables of lowerings.
 *
 * Values are kept in the types that operators compute in: f32 for fp16, so that a program rounds
 * only at its outputs, and i64 for integers, which still wrap. Integers of 8 bits or fewer are
 * i8 or u8. */
#ifndef INGOT_COREML_OPERATION_H
#define INGOT_COREML_OPERATION_H

#include "formats/graph/expressions.h"
#include "formats/wire/protobuf.h"

typedef struct program_scope program_scope;

enum { MOST_OPERANDS = 32 };

typedef struct {
    model_graph *graph;
    program_scope *scope;
    pb_bytes proto;
    int ios; /* the release of its operator set: 15, 16, 17, 18 or later */
    op_code code;
    graph_value **outputs; /* each is then cast to the type in which its declared one is kept */
    size_t output_count;

    /* What the lowering has asked for. The operation is refused if it has more; see unread.c. */
    const char *asked[MOST_OPERANDS];
    size_t asked_count;
    size_t blocks_asked;
} mil_operation;

typedef struct {
    const char *type;
    /* Returns output 0, and stores any others. */
    graph_value *(*lower)(mil_operation *op);
    op_code code; /* for a lowering that serves several types */
} mil_lowering;

const mil_lowering *find_mil_lowering(pb_bytes type);

#define MIL_INVALID(op, ...) GRAPH_FAIL((op)->graph, INGOT_BAD_MODEL, __VA_ARGS__)
#define MIL_UNSUPPORTED(op, ...) GRAPH_FAIL((op)->graph, INGOT_UNSUPPORTED, __VA_ARGS__)

/* An operand is an input of that name, or else an attribute. Its rank is known. A missing one is an
 * error; a missing optional one is NULL. */
graph_value *mil_input(mil_operation *op, const char *name);
graph_value *mil_optional(mil_operation *op, const char *name);

/* The same in a type. NULL stays NULL. */
graph_value *mil_input_as(mil_operation *op, const char *name, ingot_type type);
graph_value *mil_optional_as(mil_operation *op, const char *name, ingot_type type);

/* All the values of a variadic one. */
value_list mil_inputs(mil_operation *op, const char *name);

/* Operands that must be constants. */
int32_t mil_int(mil_operation *op, const char *name, int32_t fallback);
double mil_real(mil_operation *op, const char *name, double fallback);
bool mil_flag(mil_operation *op, const char *name, bool fallback);

/* Stores integers or bools, and returns their count: 0 if it is missing. Too many are an error. */
size_t mil_int32s(mil_operation *op, const char *name, int32_t *values, size_t capacity);

/* A string, which is empty if it is missing; and its place in `choices`, which ends with NULL and
 * begins with the default. Case does not matter there. */
pb_bytes mil_text(mil_operation *op, const char *name);
uint32_t mil_choice(mil_operation *op, const char *name, const char *const *choices);

/* ---- unread.c -------------------------------------------------------------------------------- */

/* Notes that an operand is asked for. The functions above do so themselves. */
void mil_ask(mil_operation *op, const char *name);

/* Once an operation of that type is lowered, fails if it has an operand or a block that was not
 * asked for, and that might change the result. */
void mil_refuse_unread(mil_operation *op, const char *type);

/* ---- values.c -------------------------------------------------------------------------------- */

/* A ValueType: a tensor's, a state's, or that of a list's elements. */
typedef struct {
    ingot_type type;    /* the nearest that Ingot has; none for strings and dictionaries */
    ingot_type kept;    /* the one in which such values are kept */
    uint32_t bits;      /* of an element as it is stored */
    tensor_shape shape; /* DIM_UNKNOWN for a size that is a symbol */
    bool is_list;
} mil_type;

mil_type mil_read_type(model_graph *graph, pb_bytes type);

/* A Value, as a constant in the kept type. */
graph_value *mil_read_value(model_graph *graph, pb_bytes value);

/* The declared type of the first output, and of an operand. It is all zero for a missing one. */
mil_type mil_output_type(mil_operation *op);
mil_type mil_input_type(mil_operation *op, const char *name);

/* Takes an output off `rest`, which starts as the operation. */
mil_type mil_next_output_type(mil_operation *op, pb_bytes *rest);

/* Takes a tensor's declared sizes where its own are unknown, as after a loop. Returns it. */
graph_value *mil_adopt_sizes(graph_value *value, const mil_type *type);

#endif
