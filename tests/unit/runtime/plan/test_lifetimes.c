#include "formats/flat/operator_list.h"
#include "formats/flat/reader.h"
#include "tests/unit/support/models.h"

#define MODEL                                                                       \
    "input c bool[]; input x f32[2]; y = If(c) then_branch=(t = Neg(x); output t;)" \
    "else_branch=(e = Abs(x); output e;); z = Neg(y); output z;"

enum { IF_NODE, THEN_NODE, ELSE_MARKER, ELSE_NODE, END_NODE, LAST_NODE, THE_OUTPUT };
enum { THEN_TENSOR = 2, ELSE_TENSOR };

static const struct {
    int node;
    uint32_t code; /* or 0, to change what it reads */
    uint32_t tensor;
} forgeries[] = {
    {IF_NODE, OP_ELSE, 0},        {IF_NODE, OP_LOOP, 0},      {ELSE_MARKER, OP_IF, 0},
    {ELSE_MARKER, OP_END_IF, 0},  {END_NODE, OP_END_LOOP, 0}, {END_NODE, OP_NEGATE, 0},
    {LAST_NODE, OP_END_IF, 0},    {LAST_NODE, OP_LOOP, 0},    {ELSE_NODE, 0, THEN_TENSOR},
    {END_NODE, 0, THEN_TENSOR},   {END_NODE, 0, FLAT_ABSENT}, {LAST_NODE, 0, ELSE_TENSOR},
    {THE_OUTPUT, 0, THEN_TENSOR},
};

LOOP_TEST(malformed_markers_and_reads_of_hidden_tensors_are_refused, COUNT_OF(forgeries))
{
    byte_string bytes = converted_from_text(MODEL, NULL);
    ingot_arena *arena = ingot_arena_create(NULL);
    int node = forgeries[_i].node;
    flat_model file;
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(flat_open(bytes.data, bytes.size, &file, &error), error);
    ck_assert_uint_eq(file.counts[FLAT_NODES], THE_OUTPUT);
    if (node == THE_OUTPUT)
        ((flat_port *)file.outputs)->tensor = forgeries[_i].tensor;
    else if (forgeries[_i].code)
        ((flat_node *)file.nodes)[node].code = forgeries[_i].code;
    else
        ((uint32_t *)file.links)[file.nodes[node].first_link] = forgeries[_i].tensor;
    ((flat_header *)file.header)->graph_checksum = flat_graph_checksum(file.header);
    ASSERT_OK(ingot_model_from_memory(arena, bytes.data, bytes.size, NULL, &model, &error), error);
    ASSERT_FAILS(ingot_session_create(arena, model, NULL, &session, &error), error, INGOT_BAD_MODEL,
                 "branches and loops are malformed");
    ingot_arena_destroy(arena);
}
