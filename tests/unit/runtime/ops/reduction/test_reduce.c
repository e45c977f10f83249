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

static const struct {
    ingot_type type;
    double low;
    double high;
} ranges[] = {{INGOT_F32, -9, 9},
              {INGOT_F64, -1e6, 1e6},
              {INGOT_I8, -128, 127},
              {INGOT_U8, 0, 255},
              {INGOT_I16, -32768, 32767},
              {INGOT_U16, 0, 65535},
              {INGOT_I32, -2147483648.0, 2147483647},
              {INGOT_U32, 0, 4294967295.0},
              {INGOT_I64, -1e10, 1e10}};

/* Each is reduced over axes 1 and 3. They have one long line, few columns, many columns in several
 * chunks, short lines, many strips, and terms in several rows. */
static const size_t forms[][5] = {{1, 40001, 1, 1, 1}, {1, 9001, 3, 1, 1}, {2, 601, 37, 1, 1},
                                  {2100, 3, 1, 1, 1},  {17, 530, 2, 1, 1}, {1, 6, 1100, 1, 1},
                                  {2, 3, 5, 301, 1},   {3, 7, 2, 41, 19}};

LOOP_TEST(every_type_is_reduced_in_every_form, COUNT_OF(ranges) * COUNT_OF(forms))
{
    static const char *const kinds[] = {"Sum", "Mean", "Min", "Max"};
    const size_t *n = forms[(size_t)_i % COUNT_OF(forms)];
    size_t row = (size_t)_i / COUNT_OF(forms);
    ingot_type type = ranges[row].type;
    size_t results = n[0] * n[2] * n[4];
    size_t terms = n[1] * n[3];
    const double *x = random_integers(results * terms, ranges[row].low, ranges[row].high);
    double *y = test_allocate(results * sizeof *y);
    tensor_list inputs = {
        {tensor_of_numbers(type, test_format("%zu,%zu,%zu,%zu,%zu", n[0], n[1], n[2], n[3], n[4]),
                           x)},
        1};

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < results; i++)
            y[i] = kind < 2 ? 0 : kind == 2 ? INFINITY : -INFINITY;
        for (size_t i = 0; i < results * terms; i++) {
            size_t outer = i / n[4] / n[3];
            double *total = &y[(outer / n[2] / n[1] * n[2] + outer % n[2]) * n[4] + i % n[4]];
            *total = kind < 2 ? *total + x[i] : (kind == 2 ? fmin : fmax)(*total, x[i]);
        }
        for (size_t i = 0; kind == 1 && i < results; i++)
            y[i] /= (double)terms;
        assert_threads_agree_on(
            test_format(
                "opset 12; input x %s[?,?,?,?,?]; y = Reduce%s(x) axes=[1,3] keepdims=0; output y;",
                ingot_type_name(type), kinds[kind]),
            &inputs, tensor_of_numbers(type, test_format("%zu,%zu,%zu", n[0], n[2], n[4]), y));
    }
}

TEST(narrow_integers_are_reduced_without_a_cast)
{
    ck_assert_str_eq(
        operators_of("input x u8[N]; a = ReduceMax(x); b = ReduceMean(x); c = ArgMin(x);"
                     "output a; output b; output c;",
                     NULL),
        "reduce_max reduce_mean arg_min");
    assert_nodes_give("y = ReduceProd(a) axes=[1];", "i32[2,2] 65536 65537 -3 5",
                      "i32[2,1] 65536 -15");
    assert_nodes_give("y = ReduceMin(a); z = ReduceMax(a); w = ReduceMean(a);", "i16[0]",
                      "i16[1] 32767; i16[1] -32768; i16[1] 0");
}
