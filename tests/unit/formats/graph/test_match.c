#include "formats/graph/composites/control.h"
#include "formats/graph/expressions.h"
#include "formats/graph/match.h"
#include "tests/unit/formats/hub/weights.h"

static weight_bench *bench;
static model_graph *graph;
static graph_value *a; /* this and the next are f32[2,3] */
static graph_value *b;

static void begin(void)
{
    bench = begin_weight_bench();
    graph = bench->graph;
    a = graph_input(graph, INGOT_F32, &(tensor_shape){2, {2, 3}});
    b = graph_input(graph, INGOT_F32, &(tensor_shape){2, {2, 3}});
}

static void end(void)
{
    ASSERT_OK(graph->status, bench->error);
    end_weight_bench(bench);
}

TEST(only_a_commutative_operator_matches_both_ways_round)
{
    begin();
    ck_assert(graph_match(graph_binary(graph, OP_ADD, a, b), P_ADD(P_SAME(&b), P_SAME(&a))));
    ck_assert(graph_match(graph_binary(graph, OP_SUBTRACT, a, b), P_SUB(P_SAME(&a), P_SAME(&b))));
    ck_assert(!graph_match(graph_binary(graph, OP_SUBTRACT, a, b), P_SUB(P_SAME(&b), P_SAME(&a))));
    end();
}

TEST(a_late_part_makes_an_early_one_choose_again)
{
    graph_value *x = NULL;
    graph_value *other = NULL;

    begin();
    graph_value *y = graph_binary(graph, OP_DIVIDE, graph_binary(graph, OP_MULTIPLY, a, b), b);
    ck_assert(graph_match(y, P_DIV(P_MUL(P_ANY(&x), P_ANY(&other)), P_SAME(&x))));
    ck_assert(x == b && other == a);
    end();
}

TEST(an_alternative_that_fails_captures_nothing)
{
    graph_value *x = NULL;
    double factor = 3;

    begin();
    graph_value *y = graph_with_number(graph, OP_DIVIDE, a, 4);
    ck_assert(graph_match(y, P_EITHER(P_SCALED(&factor, P_BIND(&x, P_SAME(&b))), P_SAME(&y))));
    ck_assert(!x && factor == 3);
    ck_assert(graph_match(y, P_SCALED(&factor, P_ANY(&x))));
    ck_assert(x == a && factor == 0.75);
    end();
}

LOOP_TEST(a_constant_that_adds_axes_is_no_scalar, 4)
{
    double number = 0;

    begin();
    graph_value *five = graph_with_rank(graph, graph_number(graph, INGOT_F32, 5), _i);
    graph_value *y = graph_binary(graph, OP_ADD, five, a);
    ck_assert_int_eq(graph_match(y, P_ADD(NULL, P_SCALAR(&number))), _i <= 2);
    ck_assert(number == (_i <= 2 ? 5 : 0));
    ck_assert_int_eq(graph_match(y, P_ADD(NULL, P_EQUALS(5))), _i <= 2);
    ck_assert(!graph_match(y, P_ADD(NULL, P_EQUALS(4))));
    end();
}

TEST(an_absent_input_matches_no_part_but_null)
{
    graph_value *axes = NULL;

    begin();
    graph_value *y = graph_reduce(graph, OP_REDUCE_SUM, a, NULL, true);
    ck_assert(graph_match(y, P_OP(OP_REDUCE_SUM, P_SAME(&a), NULL)));
    ck_assert(!graph_match(y, P_OP(OP_REDUCE_SUM, P_SAME(&a), P_ANY(&axes))));
    ck_assert(!graph_match(NULL, NULL));
    end();
}

TEST(a_sole_operand_has_one_reader_in_its_own_branch)
{
    const graph_pattern *pattern = P_OP(OP_EXP, P_SOLE(P_OP(OP_ABS, NULL)));

    begin();
    graph_value *inner = graph_unary(graph, OP_ABS, a);
    graph_value *y = graph_unary(graph, OP_EXP, inner);
    ck_assert(graph_match(y, pattern));
    graph_unary(graph, OP_SIN, inner);
    ck_assert(!graph_match(y, pattern));

    inner = graph_unary(graph, OP_ABS, b);
    graph_if(graph, graph_input(graph, INGOT_BOOL, &(tensor_shape){0}));
    ck_assert(!graph_match(graph_unary(graph, OP_EXP, inner), pattern));
    end();
}

TEST(moves_are_looked_through_and_repeated_on_another_value)
{
    static const float rows[] = {1, 2, 3, 4, 5, 6};
    static const float columns[] = {1, 4, 2, 5, 3, 6};
    move_path path = {.count = 0};

    begin();
    graph_value *y = graph_as_vector(graph, graph_move_axis(graph, a, 2, 0, 1));
    ck_assert(!graph_match(y, P_MOVED(&path, P_SAME(&b))));
    ck_assert(graph_match(y, P_MOVED(&path, P_SAME(&a))));

    y = graph_repeat_moves(graph, &path, graph_borrow(graph, INGOT_F32, &a->shape, rows));
    ck_assert(y->is_constant && y->shape.rank == 1);
    ck_assert_mem_eq(y->data, columns, sizeof columns);
    end();
}

TEST(a_chain_of_moves_longer_than_a_path_does_not_match)
{
    move_path path = {.count = 0};

    begin();
    graph_value *y = a;
    for (size_t count = 0; count <= COUNT_OF(path.nodes) + 1; count++) {
        ck_assert_int_eq(graph_match(y, P_MOVED(&path, P_SAME(&a))), count <= COUNT_OF(path.nodes));
        y = graph_as_vector(graph, y);
    }
    end();
}
