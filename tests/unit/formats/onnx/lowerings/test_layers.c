#include "tests/unit/runtime/ops/nodes.h"

TEST(gemm_transposes_scales_and_broadcasts)
{
    assert_nodes_give("y = Gemm(a,b,c) transA=1 alpha=2.0 beta=0.5; z = Gemm(a,b) transB=1;",
                      "f32[2,2] 1 2 3 4; f32[2,2] 1 0 1 1; f32[2,1] 2 4",
                      "f32[2,2] 9 7 14 10; f32[2,2] 1 3 3 7");
    assert_nodes_give("y = Gemm(a,a,b) beta=0.0;", "f32[1,1] 3; f32[] nan", "f32[1,1] 9");
}

TEST(batch_norm_works_on_axis_one)
{
    assert_nodes_give("y = BatchNormalization(a,b,c,d,e) epsilon=1.0;",
                      "f32[1,2,2] 1 3 5 8; f32[2] 2 6; f32[2] 1 0; f32[2] 1 2; f32[2] 3 8",
                      "f32[1,2,2] 1 3 6 12");
}

TEST(batch_norm_in_training_uses_the_batch_and_updates_its_statistics)
{
    assert_nodes_give(
        "y,z,w = BatchNormalization(a,b,b,c,c) training_mode=1 epsilon=0.0 momentum=0.5;",
        "f32[2,1] 1 5; f32[1] 2; f64[1] 1", "f32[2,1] 0 4; f64[1] 2; f64[1] 2.5");
}

TEST(batch_norm_takes_parameters_of_another_float_type)
{
    assert_nodes_give("y = BatchNormalization(a,b,b,c,c) epsilon=1.0;",
                      "f64[1,1] 7; f32[1] 3; f16[1] 0x4200", "f64[1,1] 9");
}

TEST(layer_norm_broadcasts_its_scale_and_gives_its_statistics)
{
    assert_nodes_give("y,z,w = LayerNormalization(a,b) epsilon=3.0;",
                      "f32[2,2] 1 3 8 6; f32[2,1] 2 4",
                      "f32[2,2] -1 1 2 -2; f32[2,1] 2 7; f32[2,1] .5 .5");
    assert_nodes_give("y,z = LayerNormalization(a,b) epsilon=0.0;",
                      "f16[2] 0 0x4000; f16[1] 0x4000", "f16[2] 0xc000 0x4000; f32[1] 1");
}

TEST(layers_keep_the_type_of_their_input)
{
    assert_nodes_give("y = MaxPool(a) kernel_shape=[2];", "i8[1,1,3] -5 -7 100",
                      "i8[1,1,2] -5 100");
    assert_nodes_give("y = Conv(a,a);", "f16[1,1,1] 0x4000", "f16[1,1,1] 0x4400");
    assert_nodes_give("y = Conv(a,a);", "f64[1,1,1] 3", "f64[1,1,1] 9");
}
