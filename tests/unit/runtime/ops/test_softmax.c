#include "tests/unit/support/models.h"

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
