#include "tests/unit/runtime/ops/nodes.h"

TEST(transpose_moves_elements_of_every_width)
{
    assert_nodes_give("y = Transpose(a);", "u8[2,3] 1 2 3 4 5 6", "u8[3,2] 1 4 2 5 3 6");
    assert_nodes_give("y = Transpose(a) perm=[2,0,1];", "i64[2,1,2] 1 2 3 4", "i64[2,2,1] 1 3 2 4");
    assert_nodes_give("y = Transpose(a);", "f32[0,2]", "f32[2,0]");
    assert_nodes_fail("y = Transpose(a) perm=[0,0];", "f32[1,1] 1", INGOT_BAD_MODEL,
                      "no permutation");
}

LOOP_TEST(every_order_of_three_long_axes_matches_the_definition, 6)
{
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    static const int sizes[] = {19, 37, 53};
    static const int steps[] = {37 * 53, 53, 1};
    const int *order = orders[_i];
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("19,37,53", &x)}, 1};
    ingot_tensor output = floats_to_fill(
        test_format("%d,%d,%d", sizes[order[0]], sizes[order[1]], sizes[order[2]]), &y);

    for (int i = 0; i < sizes[order[0]]; i++)
        for (int j = 0; j < sizes[order[1]]; j++)
            for (int k = 0; k < sizes[order[2]]; k++)
                *y++ = x[i * steps[order[0]] + j * steps[order[1]] + k * steps[order[2]]];
    assert_threads_agree_on(
        test_format("input x f32[?,?,?]; y = Transpose(x) perm=[%d,%d,%d]; output y;", order[0],
                    order[1], order[2]),
        &inputs, output);
}
