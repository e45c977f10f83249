#include "tests/unit/support/models.h"

#define LAYER(zero_points)                                                                   \
    "input x f32[N,2]; weight w i8[2,2] 1 -2 3 4; weight z i8[2] 0 1;"                       \
    "weight s f32[2] 0.5 2; weight b f32[2] 10 20; q,scale,zero = DynamicQuantizeLinear(x);" \
    "sums = MatMulInteger(q,w" zero_points "); f = Cast(sums) to=1; both = Mul(scale,s);"    \
    "p = Mul(f,both); y = Add(p,b); output y;"

TEST(quantizing_multiplying_and_scaling_become_one_layer)
{
    ck_assert_str_eq(operators_of(LAYER(",zero,z"), NULL), "span span_quantize dynamic_dense");
}

/* The range -51 to 204 has steps of 1, so 2.4 counts as 2 although its own row is narrow. */
TEST(one_range_serves_the_whole_tensor)
{
    assert_model_gives(LAYER(",zero,z"), "f32[2,2] -51 204 2.4 1", "f32[2,2] 290.5 1550 12.5 14");
}

TEST(a_product_that_ignores_the_zero_point_is_left_alone)
{
    assert_model_gives(LAYER(""), "f32[1,2] -51 204", "f32[1,2] 392.5 2060");
}

TEST(layers_that_read_one_tensor_share_its_bytes)
{
    const char *model = LAYER(",zero,z") "more = MatMulInteger(q,w,zero); g = Cast(more) to=1; v = "
                                         "Mul(g,both); output v;";

    ck_assert_str_eq(operators_of(model, NULL), "span span_quantize dynamic_dense dynamic_dense");
    assert_model_gives(model, "f32[1,2] -51 204", "f32[1,2] 290.5 1550; f32[1,2] 280.5 1836");
}

TEST(an_activation_stays_outside_a_layer_whose_result_has_other_readers)
{
    ck_assert_str_eq(operators_of(LAYER(",zero,z") "v = Tanh(y); output v;", NULL),
                     "span span_quantize dynamic_dense tanh");
}
