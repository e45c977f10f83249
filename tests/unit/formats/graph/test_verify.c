#include <string.h>

#include "formats/graph/composites/control.h"
#include "formats/graph/expressions.h"
#include "formats/graph/verify.h"
#include "tests/unit/formats/hub/weights.h"

static weight_bench *bench;
static graph_value *sum;
static graph_value *first;
static graph_value *second;
static graph_value *result;

/* sum = x + 2; result = condition ? exp(sum) : abs(sum), where those are `first` and `second`. */
static void begin_sound_graph(void)
{
    bench = begin_weight_bench();

    model_graph *graph = bench->graph;
    graph_value *x = graph_input(graph, INGOT_F32, &(tensor_shape){1, {3}});
    graph_value *condition = graph_input(graph, INGOT_BOOL, &(tensor_shape){0});
    graph_add_input_port(graph, port_for("x", x));
    graph_add_input_port(graph, port_for("condition", condition));
    graph->origin = "sum";
    sum = graph_with_number(graph, OP_ADD, x, 2);
    graph->origin = "first";
    graph_if(graph, condition);
    first = graph_unary(graph, OP_EXP, sum);

    graph_node *otherwise = graph_else(graph, &first, 1);
    graph->origin = "second";
    second = graph_unary(graph, OP_ABS, sum);
    graph->origin = "end";
    result = graph_end_if(graph, otherwise, &second);
    graph_add_output_port(graph, port_for("result", result));
    ASSERT_OK(graph->status, bench->error);
    ck_assert_ptr_null(graph_find_fault(graph, &(const char *){""}));
}

static void assert_fault(const char *words, const char *name)
{
    const char *where = "";
    const char *fault = graph_find_fault(bench->graph, &where);

    ck_assert_msg(fault && strstr(fault, words), "got: %s", fault ? fault : "no fault");
    ck_assert_str_eq(where, name);
    end_weight_bench(bench);
}

TEST(a_wrong_use_count_is_found)
{
    begin_sound_graph();
    sum->uses--;
    assert_fault("use count", "sum");
}

TEST(a_value_read_before_its_definition_is_found)
{
    begin_sound_graph();
    first->producer->inputs[0] = second;
    assert_fault("before its definition", "first");
}

TEST(a_value_read_in_the_other_branch_is_found)
{
    begin_sound_graph();
    second->producer->inputs[0] = first;
    assert_fault("outside its branch", "second");
}

TEST(an_output_from_within_a_branch_is_found)
{
    begin_sound_graph();
    bench->graph->outputs->value = second;
    assert_fault("outside its branch", "result");
}

TEST(a_broken_link_is_found)
{
    begin_sound_graph();
    sum->producer->previous = NULL;
    assert_fault("ring", "sum");
}

TEST(a_wrong_depth_is_found)
{
    begin_sound_graph();
    second->producer->depth = 0;
    assert_fault("depth", "second");
}

TEST(a_marker_without_its_partner_is_found)
{
    begin_sound_graph();
    result->producer->code = OP_END_LOOP;
    assert_fault("partner", "end");
}

LOOP_TEST(a_wrong_type_or_shape_is_found, 3)
{
    begin_sound_graph();
    sum->type = _i == 0 ? INGOT_I64 : INGOT_F32;
    sum->shape.dims[0] += _i == 1;
    sum->shape.rank += _i == 2;
    assert_fault("type or shape", "sum");
}

TEST(a_released_constant_in_use_is_found)
{
    begin_sound_graph();
    sum->producer->inputs[1]->data = NULL;
    assert_fault("released", "sum");
}
