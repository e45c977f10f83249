#include "tests/unit/formats/coreml/messages.h"
#include "tests/unit/formats/tflite/tables.h"
#include "tests/unit/tools/cli/program.h"

/* clang-format off */
/* In each format, a dense layer that negates, and a ReLU. Core ML's writes `product` twice. */
static void given_sources(void)
{
    given_onnx("m.onnx", "input x f32[N,2]; weight w f32[2,2] -1 0 0 -1; product = MatMul(x,w);"
                         "spare = Neg(x); y = Relu(product); output y;");
    test_write_file(test_path("m.tflite"), tflite_from_text(
        TFLITE(CODE(9) CODE(19),
               SUBGRAPH(TENSOR("x", "1 2", "") TENSOR("y", "1 2", "") TENSOR("w", "2 2", "2:1")
                        TENSOR("product", "1 2", ""), "0", "1",
                        OPERATOR(0, "0 2 -1", "3", "") OPERATOR(1, "3", "1", "")),
               WORDS("-1f 0f 0f -1f"))));
    test_write_file(test_path("m.mlmodel"), message_from_text(
        MODEL("1" FLOATS("x", "1:1 1:2") "10" FLOATS("y", "1:1 1:2"),
              "500{5:1 "
              COPY("x", "product")
              LAYER("2:'product' 3:'product'", "140{1:2 2:2 20{1:-1.0 1:0.0 1:0.0 1:-1.0}}")
              LAYER("2:'product' 3:'y'", "130{10{}}") "}")));
}
/* clang-format on */

static const struct {
    const char *file;
    const char *list;
} sources[] = {
    {"m.onnx", "product\tf32[N,2]\tMatMul\ny\tf32[N,2]\tRelu\n"},
    {"m.tflite", "product\tf32[1,2]\tFULLY_CONNECTED\ny\tf32[1,2]\tRELU\n"},
    {"m.mlmodel", "product\tf32[1,2]\tinnerProduct\ny\tf32[1,2]\tactivation\n"},
};

LOOP_TEST(the_tensors_are_listed_in_the_order_of_the_source, COUNT_OF(sources))
{
    given_sources();
    ck_assert_str_eq(output_of(test_format("info %s --tensors", sources[_i].file)),
                     sources[_i].list);
    assert_contains(output_of(test_format("info %s", sources[_i].file)), "parameters  4\n");
}

LOOP_TEST(a_listed_tensor_can_be_had_although_a_pass_would_fuse_it, COUNT_OF(sources))
{
    given_sources();
    given_npy("x.npy", "f32[1,2] 3 -4");
    given_npz("case.npz", "x=f32[1,2] 3 -4; y=f32[1,2] 0 4; product=f32[1,2] -3 4");
    assert_contains(output_of(test_format("info %s", sources[_i].file)), "nodes       1: 1 dense");
    assert_contains(output_of(test_format("run %s x.npy --outputs product,y", sources[_i].file)),
                    "product: f32[1,2]\n  -3 4\n");
    ck_assert_str_eq(output_of(test_format("check %s case.npz", sources[_i].file)),
                     "product: ok\ny: ok\n");
}

LOOP_TEST(a_mistyped_name_gets_a_suggestion, COUNT_OF(sources))
{
    given_sources();
    assert_refused(test_format("info %s --outputs y,prodcut", sources[_i].file), 1,
                   "no tensor of that name; did you mean \"product\"?");
    assert_refused(test_format("info %s --outputs nothing", sources[_i].file), 1,
                   "`ingot info --tensors` lists them");
}

TEST(the_whole_models_inputs_serve_a_part_of_it)
{
    given_onnx("m.onnx", "input x f32[1]; input z f32[1]; a = Neg(z); y = Add(a,x); output y;");
    given_npz("all.npz", "x=f32[1] 1; z=f32[1] 2");
    given_npz("case.npz", "x=f32[1] 1; z=f32[1] 2; a=f32[1] -2");
    ck_assert_str_eq(output_with_remark("run m.onnx all.npz --outputs a", "\"x\" is left out"),
                     "a: f32[1]\n  -2\n");
    ck_assert_str_eq(output_of("check m.onnx case.npz --outputs a"),
                     "x: not compared, since no output needs it\na: ok\n");
}

TEST(a_name_may_have_a_comma)
{
    test_write_file(test_path("m.mlmodel"),
                    message_from_text(MODEL("1" FLOATS("x", "1:2") "10" FLOATS("y", "1:2"),
                                            "500{5:1 " COPY("x", "a,,b") COPY("a,,b", "y") "}")));
    assert_contains(output_of("info m.mlmodel --outputs 'a\\,\\,b,y'"),
                    "output      a,,b: f32[2]\noutput      y: f32[2]\n");
}

TEST(the_list_comes_as_json_too)
{
    given_sources();
    ck_assert_str_eq(output_of("info m.onnx --tensors --json --outputs product"),
                     "{\"tensors\": [{\"name\": \"product\", \"type\": \"f32\", "
                     "\"shape\": [\"N\", 2], \"operator\": \"MatMul\"}]}\n");
}

TEST(only_a_source_has_the_list)
{
    given_embedder("");
    assert_refused("info m.ingot --tensors", 2, "inner tensors need the source");
    assert_refused("info table.npy --tensors", 2, "this is an embedder");
}
