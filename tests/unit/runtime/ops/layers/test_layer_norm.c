#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(layer_norm_covers_the_axes_from_the_given_one_on)
{
    assert_nodes_give("y = LayerNormalization(a,b,c) epsilon=3.0;",
                      "f32[2,2] 1 3 8 6; f32[2] 2 4; f32[2] 1 0", "f32[2,2] 0 2 2 -2");
    assert_nodes_give("y = LayerNormalization(a,b) axis=0 epsilon=4.0;",
                      "f32[2,2] 1 3 5 7; f32[2,2] 3 3 6 6", "f32[2,2] -3 -1 2 6");
    assert_nodes_give("y = LayerNormalization(a,b);", "f32[0,2]; f32[2] 1 1", "f32[0,2]");
}

TEST(threads_share_the_rows)
{
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("9001,2", &x)}, 1};
    ingot_tensor output = floats_to_fill("9001,2", &y);

    for (size_t i = 0; i < output.bytes / sizeof(float); i++) {
        double offset = ((double)x[i] - x[i ^ 1]) / 2;
        y[i] = (float)(3 * offset / sqrt(offset * offset + 1));
    }
    assert_threads_agree_on("input x f32[?,2]; weight s f32[2] 3 3;"
                            "y = LayerNormalization(x,s) epsilon=1.0; output y;",
                            &inputs, output);
}
