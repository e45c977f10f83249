#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(softmax_normalizes_the_last_axis)
{
    assert_model_gives("input x f32[2,2]; y = Softmax(x); output y;", "f32[2,2] 0 1.0986123 5 5",
                       "f32[2,2] .25 .75 .5 .5");
}

TEST(softmax_normalizes_an_inner_axis)
{
    assert_model_gives("input x f32[2,2]; y = Softmax(x) axis=0; output y;",
                       "f32[2,2] 0 5 1.0986123 5", "f32[2,2] .25 .5 .75 .5");
}

TEST(softmax_takes_masked_and_extreme_rows)
{
    const char *model = "input x f32[N]; y = Softmax(x); output y;";

    assert_model_gives(model, "f32[3] 0 -inf 0", "f32[3] .5 0 .5");
    assert_model_gives(model, "f32[4] -3.4028234e38 -3.4028234e38 -3.4028234e38 -3.4028234e38",
                       "f32[4] .25 .25 .25 .25");
}

TEST(softmax_refuses_an_axis_out_of_range)
{
    ingot_error error;

    ASSERT_FAILS(try_model("input x f32[2]; y = Softmax(x) axis=1; output y;", "", &error), error,
                 INGOT_BAD_MODEL, "node \"y\" (Softmax): axis 1 is out of range for rank 1");
}

LOOP_TEST(threads_share_the_lines_of_either_axis, 2)
{
    enum { SIDE = 131 };
    size_t along = _i ? 1 : SIDE;
    size_t across = _i ? SIDE : 1;
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("131,131", &x)}, 1};
    ingot_tensor output = floats_to_fill("131,131", &y);

    for (size_t line = 0; line < SIDE; line++) {
        double sum = 0;
        for (size_t i = 0; i < SIDE; i++)
            sum += exp((double)x[line * across + i * along]);
        for (size_t i = 0; i < SIDE; i++)
            y[line * across + i * along] = (float)(exp((double)x[line * across + i * along]) / sum);
    }
    assert_threads_agree_on(test_format("input x f32[?,?]; y = Softmax(x) axis=%d; output y;", _i),
                            &inputs, output);
}
