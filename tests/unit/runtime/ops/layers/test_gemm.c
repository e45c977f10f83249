/* Dense layers and matrix products that are cut into blocks. */
#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

static const struct {
    size_t rows, depth, columns;
} sizes[] = {{1, 1, 1},      {1, 400, 530}, {5, 7, 7}, {13, 785, 33},
             {223, 390, 17}, {220, 9, 521}, {3, 0, 9}, {0, 4, 9}};

/* Constant weights make a dense layer, which takes in the bias, the residual and the activation. */
LOOP_TEST(products_match_the_definition_across_blocks, 4 * COUNT_OF(sizes))
{
    size_t rows = sizes[_i / 4].rows;
    size_t depth = sizes[_i / 4].depth;
    size_t columns = sizes[_i / 4].columns;
    bool flips = _i & 1;
    const char *b_shape = test_format("%zu,%zu", flips ? columns : depth, flips ? depth : columns);
    const char *y_shape = test_format("%zu,%zu", rows, columns);
    enum { A, RESIDUAL, B, BIAS, Y, TENSORS };
    float *data[TENSORS];
    tensor_list inputs = {{floats_to_fill(test_format("%zu,%zu", rows, depth), &data[A]),
                           floats_to_fill(y_shape, &data[RESIDUAL]),
                           floats_to_fill(b_shape, &data[B]),
                           floats_to_fill(test_format("%zu", columns), &data[BIAS])},
                          4};
    ingot_tensor output = floats_to_fill(y_shape, &data[Y]);
    const char *parameters = "input b f32[?,?]; input c f32[?];";

    for (size_t i = 0; i < depth * columns; i++)
        data[B][i] /= 8; /* which keeps the rounding of a long sum within the tolerance */
    for (size_t i = 0; i < rows * columns; i++) {
        size_t column = i % columns;
        double sum = (double)data[BIAS][column] + data[RESIDUAL][i];
        for (size_t k = 0; k < depth; k++)
            sum += (double)data[A][i / columns * depth + k] *
                   data[B][flips ? column * depth + k : k * columns + column];
        data[Y][i] = (float)(flips ? tanh(sum) : fmax(sum, 0));
    }
    if (_i & 2) {
        parameters = test_format("weight b %s; weight c %s;", text_of_floats(&inputs.items[B]),
                                 text_of_floats(&inputs.items[BIAS]));
        inputs.count = 2;
    }
    assert_threads_agree_on(
        test_format("input a f32[N,%zu]; input r f32[N,%zu]; %s p = Gemm(a,b,c) transB=%d;"
                    "s = Add(p,r); y = %s(s); output y;",
                    depth, columns, parameters, flips, flips ? "Tanh" : "Relu"),
        &inputs, output);
}
