#include <string.h>

#include "tests/unit/runtime/ops/nodes.h"

enum { SIDE = 136 }; /* smaller weights are stored as floats */

static int code_at(size_t index)
{
    return (int)(index * 37 % 251) - 125;
}

static const struct {
    const char *layer;
    const char *pixel;
    int axis; /* of the scales */
    int zero;
    bool is_transposed;
    bool is_kept;
} cases[] = {
    {"MatMul(x,w)", "", 1, 0, true, true},     {"Gemm(x,w) transB=1", "", 0, 0, false, true},
    {"Conv(x,w)", ",1,1", 0, 0, false, true},  {"MatMul(x,w)", "", 0, 0, true, false},
    {"Conv(x,w)", ",1,1", 0, 3, false, false},
};

LOOP_TEST(bytes_with_a_scale_for_each_channel_are_read_as_they_are, COUNT_OF(cases))
{
    const char *sizes = test_format("2,%d%s", SIDE, cases[_i].pixel);
    char *codes = test_allocate((size_t)SIDE * SIDE * 8);
    char *zeros = test_allocate((size_t)SIDE * 8);
    float *x = NULL, *y = NULL, *scales = NULL;
    tensor_list inputs = {{floats_to_fill(sizes, &x)}, 1};
    tensor_list outputs = {{floats_to_fill(sizes, &y)}, 1};
    ingot_tensor factors = floats_to_fill(test_format("%d", SIDE), &scales);

    for (size_t i = 0; i < SIDE; i++) {
        scales[i] /= 500;
        text_append(zeros, (size_t)SIDE * 8, " %d", cases[_i].zero);
    }
    for (size_t i = 0, length = 0; i < (size_t)SIDE * SIDE; i++) {
        text_append(codes + length, 8, " %d", code_at(i));
        length += strlen(codes + length);
    }
    for (size_t at = 0; at < (size_t)2 * SIDE; at++) {
        double sum = 0;
        for (size_t k = 0; k < SIDE; k++) {
            size_t index = cases[_i].is_transposed ? k * SIDE + at % SIDE : at % SIDE * SIDE + k;
            sum += (double)x[at / SIDE * SIDE + k] * (code_at(index) - cases[_i].zero) *
                   scales[cases[_i].axis ? index % SIDE : index / SIDE];
        }
        y[at] = (float)sum;
    }

    const char *model =
        test_format("input x f32[%s]; weight q i8[%d,%d%s]%s; weight s %s; weight z i8[%d]%s;"
                    "w = DequantizeLinear(q,s,z) axis=%d; y = %s; output y;",
                    sizes, SIDE, SIDE, cases[_i].pixel, codes, text_of_floats(&factors), SIDE,
                    zeros, cases[_i].axis, cases[_i].layer);
    ck_assert_int_eq(!strstr(operators_of(model, NULL), "dequantize"), cases[_i].is_kept);
    assert_model_maps(model, &inputs, &outputs);
}
