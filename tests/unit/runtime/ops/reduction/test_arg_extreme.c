#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(the_first_extreme_wins_unless_the_last_is_asked_for)
{
    assert_nodes_give("y = ArgMax(a) axis=1;"
                      "z = ArgMax(a) axis=-1 select_last_index=1 keepdims=0; w = ArgMin(a);",
                      "f32[2,3] 5 1 5 0 2 2", "i64[2,1] 0 1; i64[2] 2 2; i64[1,3] 1 0 1");
    assert_nodes_give("y = ArgMin(a) axis=1 keepdims=0;", "f64[2,2,2] 1 4 2 3 8 5 7 6",
                      "i64[2,2] 0 1 1 0");
    assert_nodes_give("y = ArgMax(a);", "i64[2] 9007199254740992 9007199254740993", "i64[1] 1");
    assert_nodes_give("y = ArgMax(a);", "u8[2] 200 100", "i64[1] 0");
}

TEST(nan_is_the_extreme_as_it_is_in_a_reduction)
{
    assert_nodes_give("y = ArgMax(a); z = ArgMax(a) select_last_index=1; w = ArgMin(a);",
                      "f32[4] 5 nan nan 1", "i64[1] 1; i64[1] 2; i64[1] 1");
}

TEST(only_the_searched_axis_may_not_be_empty)
{
    assert_nodes_give("y = ArgMax(a) axis=1;", "f32[0,2]", "i64[0,1]");
    assert_nodes_fail("y = ArgMax(a);", "f32[0,2]", INGOT_BAD_MODEL, "axis 0 of f32[0,2] is empty");
}

TEST(threads_share_the_lines)
{
    enum { LINES = 9001 };
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("2,9001", &x)}, 1};
    ingot_tensor output = floats_to_fill("1,9001", &y);

    for (size_t i = 0; i < LINES; i++)
        y[i] = x[LINES + i] > x[i] ? 1 : 0;
    assert_threads_agree_on("input x f32[?,?]; i = ArgMax(x); y = Cast(i) to=1; output y;", &inputs,
                            output);
}

/* Long lines, short ones, few columns and many; the extreme is there several times. */
static const size_t forms[][3] = {{3, 700, 1}, {600, 5, 1}, {2, 300, 3}, {2, 21, 300}};

LOOP_TEST(ties_go_to_the_first_or_the_last_in_every_form, 4 * COUNT_OF(forms))
{
    const size_t *n = forms[_i / 4];
    bool last_wins = _i & 1;
    double sign = _i & 2 ? 1 : -1;
    ingot_type type = _i % 3 ? INGOT_F32 : INGOT_I16;
    const double *x = random_integers(n[0] * n[1] * n[2], -4, 4);
    double *y = test_allocate(n[0] * n[2] * sizeof *y);

    for (size_t i = 0; i < n[0] * n[2]; i++) {
        const double *line = x + i / n[2] * n[1] * n[2] + i % n[2];
        size_t best = 0;
        for (size_t k = 1; k < n[1]; k++) {
            double gain = sign * (line[k * n[2]] - line[best * n[2]]);
            best = gain > 0 || (gain == 0 && last_wins) ? k : best;
        }
        y[i] = (double)best;
    }
    assert_threads_agree_on(
        test_format(
            "input x %s[?,?,?]; y = Arg%s(x) axis=1 keepdims=0 select_last_index=%d; output y;",
            ingot_type_name(type), sign > 0 ? "Max" : "Min", last_wins),
        &(tensor_list){{tensor_of_numbers(type, test_format("%zu,%zu,%zu", n[0], n[1], n[2]), x)},
                       1},
        tensor_of_numbers(INGOT_I64, test_format("%zu,%zu", n[0], n[2]), y));
}

TEST(a_nan_wins_among_many_columns_and_late_in_a_long_line)
{
    double *x = random_integers(600, -4, 4);

    assert_nodes_give("y = ArgMax(a) keepdims=0; z = ArgMin(a) keepdims=0 select_last_index=1;",
                      "f32[2,9] nan 1 nan 0 inf 1 2 3 4 5 nan nan -0 inf 2 1 3 nan",
                      "i64[9] 0 1 0 0 0 1 0 0 1; i64[9] 0 1 1 1 1 0 1 1 1");
    x[300] = x[580] = NAN;
    assert_threads_agree_on("input x f32[600]; y = ArgMin(x); output y;",
                            &(tensor_list){{tensor_of_numbers(INGOT_F32, "600", x)}, 1},
                            tensor_from_text("i64[1] 300"));
}
