#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

static const size_t lengths[] = {1, 2, 3, 64, 97, 400, 1100};

LOOP_TEST(a_transform_of_any_length_matches_the_definition, COUNT_OF(lengths))
{
    size_t length = lengths[_i];
    const char *sizes = test_format("5,%zu,2", length);
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill(sizes, &x)}, 1};
    ingot_tensor output = floats_to_fill(sizes, &y);

    for (size_t bin = 0; bin < 5 * length; bin++) {
        const float *line = x + bin / length * length * 2;
        double real = 0;
        double imaginary = 0;
        for (size_t i = 0; i < length; i++) {
            double angle = -2 * acos(-1) * (double)(bin * i % length) / (double)length;
            real += line[2 * i] * cos(angle) - line[2 * i + 1] * sin(angle);
            imaginary += line[2 * i] * sin(angle) + line[2 * i + 1] * cos(angle);
        }
        y[2 * bin] = (float)real;
        y[2 * bin + 1] = (float)imaginary;
    }
    assert_threads_agree_on("input x f32[?,?,2]; y = DFT(x); output y;", &inputs, output);
}

TEST(the_signal_is_cut_or_padded_to_the_length)
{
    assert_nodes_give("y = DFT(a,b);", "f64[1,3,1] 1 2 9; i32[] 2", "f64[1,2,2] 3 0 -1 0");
    assert_nodes_give("y = DFT(a,b) onesided=1;", "f32[1,2,1] 1 2; i64[] 4",
                      "f32[1,3,2] 3 0 1 -2 -1 0");
    assert_nodes_give("y = DFT(a,b);", "f32[1,0,1]; i64[] 1", "f32[1,1,2] 0 0");
}

TEST(half_a_spectrum_gives_back_a_real_signal_of_odd_length)
{
    assert_nodes_give("opset 20; s = DFT(a,,c) onesided=1; y = DFT(s,b,c) onesided=1 inverse=1;",
                      "f32[3,2,1] 1 2 3 5 8 13; i64[] 3; i64[] 0", "f32[3,2,1] 1 2 3 5 8 13");
}

TEST(a_transform_names_what_does_not_suit_it)
{
    assert_nodes_fail("y = DFT(a);", "f32[1,1,3] 1 2 3", INGOT_BAD_MODEL, "size 1 or 2");
    assert_nodes_fail("y = DFT(a) axis=-1;", "f32[1,1,1] 1", INGOT_BAD_MODEL, "the last axis");
    assert_nodes_fail("y = DFT(a,b);", "f32[1,1,1] 1; i64[] 0", INGOT_BAD_MODEL, "the length, 0,");
}
