#include "tests/unit/runtime/ops/nodes.h"

TEST(a_nan_is_greatest_and_the_earlier_of_equals_is_first)
{
    assert_nodes_give("y,z = TopK(a,b);", "f32[4] 2 nan 1 2; i64[1] 3",
                      "f32[3] nan 2 2; i64[3] 1 0 3");
    assert_nodes_give("y,z = TopK(a,b) largest=0 axis=0;", "i8[3,2] 2 5 1 5 2 -4; i64[1] 2",
                      "i8[2,2] 1 -4 2 5; i64[2,2] 1 2 0 0");
}

TEST(k_runs_from_zero_to_the_size_of_the_axis)
{
    assert_nodes_give("y,z = TopK(a,b);", "f32[1] 1; i64[1] 0", "f32[0]; i64[0]");
    assert_nodes_fail("y,z = TopK(a,b);", "f32[1] 1; i64[1] 2", INGOT_BAD_MODEL, "k = 2");
    assert_nodes_fail("y,z = TopK(a,b);", "f32[1] 1; i64[1] -1", INGOT_BAD_MODEL, "k = -1");
}

LOOP_TEST(long_shuffled_lines_come_out_sorted_on_any_threads, 3)
{
    enum { LINES = 9, LENGTH = 1009 }; /* a prime, so that any step visits every number */
    const size_t k = (size_t[]){1, 100, LENGTH}[_i];
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("9,1009", &x)}, 1};
    ingot_tensor output = floats_to_fill(test_format("9,%zu", k), &y);

    for (size_t line = 0; line < LINES; line++) {
        for (size_t i = 0; i < LENGTH; i++)
            x[line * LENGTH + i] = (float)(line + i * (1 + 111 * line) % LENGTH);
        for (size_t i = 0; i < k; i++)
            y[line * k + i] = (float)(line + LENGTH - 1 - i);
    }
    assert_threads_agree_on(
        test_format("opset 9; input x f32[?,?]; y,z = TopK(x) k=%zu; output y;", k), &inputs,
        output);
}
