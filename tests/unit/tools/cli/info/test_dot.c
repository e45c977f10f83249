#include <string.h>

#include "formats/flat/operator_list.h"
#include "formats/flat/reader.h"
#include "tests/unit/tools/cli/program.h"

static const char *drawing_of(const char *model)
{
    given_onnx("m.onnx", model);
    output_of("convert m.onnx -o m.ingot --allow-custom");

    const char *drawing = output_of("info m.ingot --dot");
    ck_assert_str_eq(output_of("info m.onnx --dot --allow-custom"), drawing);
    return drawing;
}

TEST(boxes_have_operators_names_and_weights_and_edges_have_shapes)
{
    const char *drawing = drawing_of("input x f32[N,2]; weight w f32[2,3] random; p = MatMul(x,w);"
                                     "y = Transpose(p); output y;");

    assert_contains(drawing,
                    "n0 [label=\"dense\\np\\nf32[3,2]\"];\n  n1 [label=\"transpose\\ny\"];");
    assert_contains(drawing, "  i0 -> n0 [label=\"f32[N,2]\"];\n"
                             "  n0 -> n1 [label=\"f32[N,3]\"];\n"
                             "  n1 -> o0 [label=\"f32[3,N]\"];\n}\n");
    assert_contains(output_of("info m.ingot --dot --dim N=7"), "n1 -> o0 [label=\"f32[3,7]\"]");
}

TEST(sizes_of_one_name_are_one_size)
{
    assert_contains(drawing_of("input a f32[N]; input b f32[N]; y = Add(a,b); output y;"),
                    "n0 -> o0 [label=\"f32[N]\"]");
}

#define BRANCHES                                                                      \
    "input c bool[]; input x f32[2,3]; y = If(c) then_branch=(t = Neg(x); output t;)" \
    "else_branch=(e = Concat(x,x) axis=1; output e;); output y;"

TEST(each_branch_is_framed_and_the_result_has_what_both_share)
{
    const char *drawing = drawing_of(BRANCHES);

    assert_contains(drawing, "label=\"then\";\n  n1 [label=\"negate\\nt\"];\n  }");
    assert_contains(drawing, "label=\"else\";\n  n3 [label=\"concat\\ne\"];\n  }");
    assert_contains(drawing, "  n1 -> n4 [label=\"f32[2,3]\"];\n"
                             "  n3 -> n4 [label=\"f32[2,6]\"];\n"
                             "  n4 -> o0 [label=\"f32[2,?]\"];\n");
}

TEST(a_variable_of_a_loop_keeps_the_sizes_that_no_turn_changes)
{
    const char *drawing =
        drawing_of("input n i64[]; input x f32[2,3]; y = Loop(n,,x) body=(input i i64[];"
                   "input c bool[]; input v f32[2,?]; w = Concat(v,v) axis=1; output c; output w;);"
                   "output y;");

    assert_contains(drawing, "label=\"loop\";");
    assert_contains(drawing, "[style=dashed, dir=back]");
    assert_contains(drawing, "-> o0 [label=\"f32[2,?]\"]");
    ck_assert(!strstr(drawing, "f32[2,6]"));
}

TEST(a_custom_operator_is_drawn_without_its_plugin)
{
    const char *drawing = drawing_of("input x f32[2]; declare a i32[2,2]; a = my.Thing(x) gain=2.0;"
                                     "y = Transpose(a); output y;");

    assert_contains(drawing, "n0 [label=\"my.Thing\\na\"]");
    assert_contains(drawing, "n0 -> n1 [label=\"i32[?,?]\"]");
}

TEST(a_node_that_the_sizes_do_not_suit_is_drawn_all_the_same)
{
    drawing_of("input x f32[N]; weight w f32[2] 1 2; a = Sub(x,w); y = Neg(a); output y;");
    assert_contains(output_of("info m.ingot --dot --dim N=3"), "n0 -> n1 [label=\"\"]");
}

TEST(markers_that_do_not_pair_up_are_refused)
{
    drawing_of(BRANCHES);

    byte_string file = test_read_file(test_path("m.ingot"));
    flat_model model;
    ck_assert_int_eq(flat_open(file.data, file.size, &model, NULL), INGOT_OK);
    ((flat_node *)model.nodes)[2].code = OP_IF;
    ((flat_header *)model.header)->graph_checksum = flat_graph_checksum(model.header);
    test_write_file(test_path("m.ingot"), file);
    assert_refused("info m.ingot --dot", 1, "its branches and loops are malformed");
}

TEST(a_drawing_is_no_json)
{
    assert_refused("info m.onnx --dot --json", 2, "--dot does not go with --json");
}
