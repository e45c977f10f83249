/* What is joined and what is not. runtime/ops/layers/test_bottleneck checks the results. */
#include "tests/unit/support/models.h"

#define EXPAND "e = Conv(x,p);"
#define FILTER "f = Conv(e,d) group=8 pads=[1,1,1,1];"
#define PROJECT "y = Conv(f,p); output y;"

static void assert_becomes(const char *sizes, const char *nodes,
                           const ingot_convert_options *options, const char *operators)
{
    const char *model = test_format("input x f32[1,8,%s]; weight p f32[8,8,1,1] random;"
                                    "weight d f32[8,1,3,3] random; %s",
                                    sizes, nodes);

    ck_assert_str_eq(operators_of(model, options), test_format("transpose %s", operators));
}

TEST(a_projection_is_joined_only_where_the_image_may_be_tall)
{
    assert_becomes("H,W", EXPAND FILTER PROJECT, NULL, "bottleneck transpose");
    assert_becomes("12,9", EXPAND FILTER PROJECT, NULL, "bottleneck transpose");
    assert_becomes("9,9", EXPAND FILTER PROJECT, NULL, "bottleneck conv transpose");
}

TEST(a_block_takes_one_projection)
{
    assert_becomes("H,W", EXPAND FILTER "g = Conv(f,p); y = Conv(g,p); output y;", NULL,
                   "bottleneck conv transpose");
}

TEST(a_result_that_is_read_elsewhere_is_kept)
{
    assert_becomes("H,W", EXPAND FILTER "g = Conv(f,p); y = Mul(g,e); output y;", NULL,
                   "conv bottleneck multiply transpose");
    assert_becomes("H,W", EXPAND FILTER "g = Conv(f,p); y = Mul(g,f); output y;", NULL,
                   "bottleneck conv multiply transpose");
}

LOOP_TEST(a_layer_that_is_not_plainly_pointwise_stays, 4)
{
    static const char *const layers[] = {
        "e = Conv(x,p) strides=[1,2];",
        "e = Conv(x,p) pads=[0,0,1,0];",
        "weight w f32[8,8,1,2] random; e = Conv(x,w);",
        "weight w f32[8,4,1,1] random; e = Conv(x,w) group=2;",
    };

    assert_becomes("9,9", test_format("%s" FILTER "output f;", layers[_i]), NULL,
                   "conv depthwise_conv transpose");
}

TEST(an_expansion_with_a_residual_stays)
{
    assert_becomes("9,9", "a = Conv(x,p); c = Conv(a,p); e = Add(c,a);" FILTER "output f;", NULL,
                   "conv conv depthwise_conv transpose");
}

LOOP_TEST(filters_with_no_fast_kernel_stay, 4)
{
    static const char *const layers[] = {
        "f = Conv(e,d) group=8 dilations=[2,1];",
        "f = Conv(e,d) group=8 strides=[1,3];",
        "weight w f32[8,1,3,4] random; f = Conv(e,w) group=8;",
        "weight w f32[8,1,9,3] random; f = Conv(e,w) group=8;",
    };

    assert_becomes("H,W", test_format(EXPAND "%s" PROJECT, layers[_i]), NULL,
                   "conv depthwise_conv conv transpose");
}

TEST(firmware_keeps_its_layers_apart)
{
    assert_becomes("9,9", EXPAND FILTER PROJECT, &(ingot_convert_options){.target = "cortex-m4"},
                   "conv depthwise_conv conv transpose");
}
