#include "tests/unit/runtime/ops/nodes.h"

TEST(running_totals_go_either_way_and_may_leave_out_their_element)
{
    assert_nodes_give("opset 26; y = CumSum(a,b); z = CumProd(a,b) exclusive=1 reverse=1;",
                      "i32[3,2] 1 2 3 4 5 6; i32[] -2",
                      "i32[3,2] 1 2 4 6 9 12; i32[3,2] 15 24 5 6 1 1");
    assert_nodes_give("y = CumSum(a,b);", "f32[2,0]; i64[] 1", "f32[2,0]");
    assert_nodes_fail("y = CumSum(a,b);", "f32[1] 1; i64[] 1", INGOT_BAD_MODEL, "axis 1");
}

static const size_t forms[][3] = {{2, 17000, 1}, {2, 40, 1043}, {2100, 5, 1}};

LOOP_TEST(long_lines_and_wide_strips_match_the_definition, 4 * COUNT_OF(forms))
{
    const size_t *n = forms[_i / 4];
    bool is_exclusive = _i & 1;
    bool is_reversed = _i & 2;
    ingot_type type = (ingot_type[]){INGOT_F32, INGOT_I32, INGOT_F64}[_i % 3];
    const char *sizes = test_format("%zu,%zu,%zu", n[0], n[1], n[2]);
    const double *x = random_integers(n[0] * n[1] * n[2], -9, 9);
    double *y = test_allocate(n[0] * n[1] * n[2] * sizeof *y);

    for (size_t i = 0; i < n[0] * n[2]; i++) {
        double total = 0;
        for (size_t k = 0; k < n[1]; k++) {
            size_t at = (i / n[2] * n[1] + (is_reversed ? n[1] - 1 - k : k)) * n[2] + i % n[2];
            y[at] = is_exclusive ? total : total + x[at];
            total += x[at];
        }
    }
    assert_threads_agree_on(test_format("input x %s[?,?,?]; weight a i32[] 1; y = CumSum(x,a) "
                                        "exclusive=%d reverse=%d; output y;",
                                        ingot_type_name(type), is_exclusive, is_reversed),
                            &(tensor_list){{tensor_of_numbers(type, sizes, x)}, 1},
                            tensor_of_numbers(type, sizes, y));
}
