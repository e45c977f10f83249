#include "tests/unit/formats/coreml/messages.h"

#define RGB "20"
#define BGR "30"
#define PIXELS "u8[1,2,3] 10 20 30 0 0 255"

#define SCALED(colours)                                   \
    MODEL("1" PICTURE("x", colours) "10" FLOATS("y", ""), \
          "500{" COPY("x", "y") "2{10{10:0.5 20:-3.0 21:-2.0 22:-1.0}}}")

TEST(a_picture_enters_in_the_models_order_of_colours_with_each_colours_bias)
{
    assert_core_ml_gives(SCALED(BGR), PIXELS, "f32[3,1,2] 12 124.5 8 -2 4 -1");
    assert_core_ml_gives(SCALED(RGB), PIXELS, "f32[3,1,2] 4 -1 8 -2 12 124.5");
}

TEST(a_picture_comes_out_as_rgb_rounded_and_clamped)
{
    assert_core_ml_gives(
        MODEL("1" FLOATS("x", "1:3 1:1 1:2") "10" PICTURE("y", BGR), "500{" COPY("x", "y") "}"),
        "f32[3,1,2] 1.4 300 2.6 -5 3 7", "u8[1,2,3] 3 3 1 7 0 255");
}

TEST(a_mean_image_is_subtracted_plane_by_plane)
{
    assert_core_ml_gives(
        MODEL("1" PICTURE("x", BGR) "10" FLOATS("y", ""),
              "500{" COPY("x", "y") "2{1:'x' 11{1:1.0 1:2.0 1:3.0 1:4.0 1:5.0 1:6.0}} 5:1 6:1}"),
        PIXELS, "f32[1,3,1,2] 29 253 17 -4 5 -6");
}

TEST(doubles_stay_doubles_and_a_declared_shape_is_kept)
{
    assert_core_ml_gives(
        MODEL("1{1:'x' 3{5{1:2 2:65600}}} 10{1:'y' 3{5{1:2 2:65600}}}", "303{" COPY("x", "y") "}"),
        "f64[2] 1 2", "f64[2] 1 2");
}

TEST(an_optional_input_that_is_left_out_has_its_default)
{
    const char *text = MODEL(
        "1" FLOATS("x", "1:1") "1{1:'o' 3{5{1:2 2:65568 51:2.5} 1000:1}} 10" FLOATS("y", "1:2"),
        "500{" COPY("o", "y") "}");
    test_model opened = open_test_model(converted_core_ml(text, NULL), NULL);

    assert_session_gives(opened.session, "f32[1] 0", "f32[2] 2.5 2.5");
    assert_session_gives(opened.session, "f32[1] 0; f32[2] 3 4", "f32[2] 3 4");
    assert_session_gives(opened.session, "f32[1] 0", "f32[2] 2.5 2.5");
    ingot_arena_destroy(opened.arena);
}
