#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(reductions_take_any_set_of_axes)
{
    assert_nodes_give("opset 18; y = ReduceSum(a,b); z = ReduceProd(a,b) keepdims=0;"
                      "w = ReduceMean(a,b);",
                      "f32[2,2,2] 1 2 3 4 5 6 7 8; i64[2] 0 -1",
                      "f32[1,2,1] 14 22; f32[2] 60 672; f32[1,2,1] 3.5 5.5");
    assert_nodes_give("y = ReduceMin(a) axes=[0]; z = ReduceMax(a) axes=[1];"
                      "w = ReduceMean(a) keepdims=0;",
                      "i64[2,2] -1 -4 3 9", "i64[1,2] -1 -4; i64[2,1] -1 9; i64[] 1");
    assert_nodes_give("y = ReduceMin(a) axes=[1]; z = ReduceMax(a) axes=[0];"
                      "w = ReduceProd(a) axes=[1];",
                      "f64[2,2] nan 1 2 3", "f64[2,1] nan 2; f64[1,2] nan 3; f64[2,1] nan 6");
    assert_nodes_give("y = ReduceMin(a); z = ReduceMax(a);", "f32[3] 1 nan 2",
                      "f32[1] nan; f32[1] nan");
    assert_nodes_give("y = ReduceSum(a,b); z = ReduceSum(a,b) noop_with_empty_axes=1;",
                      "f32[2] 1 2; i64[0]", "f32[1] 3; f32[2] 1 2");
    assert_nodes_fail("y = ReduceSum(a,b);", "f32[2] 1 2; i64[2] 0 -1", INGOT_BAD_MODEL,
                      "axis 0 is listed twice");
}

TEST(an_empty_reduction_gives_its_identity)
{
    assert_nodes_give("y = ReduceSum(a); z = ReduceProd(a); w = ReduceMax(a) axes=[1];", "f32[2,0]",
                      "f32[1,1] 0; f32[1,1] 1; f32[2,1] -inf -inf");
}

LOOP_TEST(long_reductions_match_the_definition, 4)
{
    enum { SIDE = 171 };
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("171,171", &x)}, 1};
    ingot_tensor output = floats_to_fill("171", &y);

    for (size_t i = 0; i < SIDE; i++) {
        double result = _i & 2 ? -INFINITY : 0;
        for (size_t k = 0; k < SIDE; k++) {
            double term = x[_i & 1 ? i * SIDE + k : k * SIDE + i];
            result = _i & 2 ? fmax(result, term) : result + term / SIDE;
        }
        y[i] = (float)result;
    }
    assert_threads_agree_on(
        test_format("input x f32[?,?]; y = Reduce%s(x) axes=[%d] keepdims=0; output y;",
                    _i & 2 ? "Max" : "Mean", _i & 1),
        &inputs, output);
}

TEST(a_long_mean_over_an_outer_axis_loses_no_precision)
{
    assert_model_gives("input x f32[2]; weight s i64[2] 262144 2; e = Expand(x,s);"
                       "y = ReduceMean(e) axes=[0]; output y;",
                       "f32[2] .1 .7", "f32[1,2] .1 .7");
}
