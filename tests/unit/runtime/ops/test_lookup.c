#include "tests/unit/runtime/ops/fixed_graph.h"

LOOP_TEST(each_byte_picks_the_entry_at_its_bits, 2)
{
    model_graph *graph = fixed_graph();
    graph_value *x = random_tensor(graph, _i ? INGOT_I8 : INGOT_U8, SHAPE(3, 11111));
    const int8_t *table = random_tensor(graph, INGOT_I8, SHAPE(256))->data;
    graph_value *result = graph_lookup(graph, x, INGOT_I8, table);
    const int8_t *y = result_of(graph, result, &x->shape);

    ck_assert_int_eq(result->type, INGOT_I8);
    for (size_t i = 0; i < count_of(x); i++)
        assert_byte(y[i], table[((const uint8_t *)x->data)[i]], "y", i);
}

TEST(wider_indices_and_other_tables_are_refused)
{
    static const int16_t table[256];
    model_graph *graph = fixed_graph();
    graph_value *bytes = graph_input(graph, INGOT_U8, SHAPE(255));
    graph_value *halves = graph_input(graph, INGOT_I16, SHAPE(4));

    assert_graph_fails(graph, graph_lookup(graph, halves, INGOT_U8, table), "got i16[4]");
    assert_graph_fails(graph, graph_lookup(graph, bytes, INGOT_I16, table),
                       "256 bytes, got i16[256]");
    assert_graph_fails(graph, GRAPH_ADD(graph, OP_LOOKUP, NULL, bytes, bytes), "got u8[255]");
}
