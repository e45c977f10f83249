/* The state that the parts of an ML Program's import share. */
#ifndef INGOT_COREML_PROGRAM_H
#define INGOT_COREML_PROGRAM_H

#include "formats/coreml/importer.h"
#include "formats/coreml/program/operation.h"
#include "formats/coreml/schema.h"

struct program_scope {
    coreml_stage *stage;
    model_graph *graph;
    /* A variable's `proto` is its ValueType; but a constant's is its Value, and it has no `value`
     * until it is used. A state's `value` is its latest. */
    name_table variables;
    name_table integer_weights;
    name_table masks;
    int ios;
    bool has_classes;
};

/* Lowers one of an operation's blocks on these inputs, and stores `count` of its outputs. It
 * recurses FLAT_MAX_NESTING deep at most. */
void mil_lower_block(mil_operation *op, size_t index, value_list inputs, graph_value **outputs,
                     size_t count);

/* The variable's value, which is read now if it is a constant. */
graph_value *mil_variable(program_scope *scope, pb_bytes name);

/* The Value that an operand is, or the constant that it names; empty otherwise. */
pb_bytes mil_constant_proto(mil_operation *op, const char *name);

/* The name that an operand is bound to, or none. */
pb_bytes mil_input_name(const mil_operation *op, const char *name);

/* The name of an operation's first output. */
pb_bytes mil_result_name(pb_bytes operation);

/* Whether a type is among those of a list that ends with NULL. */
bool mil_is_among(pb_bytes type, const char *const *types);

/* The elements of an immediate Value that is a list, for pb_next_of VECTOR_ITEM; and the text of
 * one that is a string. */
pb_bytes mil_list_items(pb_bytes value);
pb_bytes mil_string_of(pb_bytes value);

#endif
