/* The table of operators on quantized tensors. */
#include "formats/tflite/quantized/quantized.h"

#define QUANTIZED(builtin, lower)                            \
    {                                                        \
        BUILTIN_##builtin, lower, OP_NONE, OPERANDS_AS_GIVEN \
    }
#define QUANTIZED_AS(builtin, lower, code)                \
    {                                                     \
        BUILTIN_##builtin, lower, code, OPERANDS_AS_GIVEN \
    }

const tflite_lowering tflite_quantized_lowerings[] = {
    /* arithmetic.c */
    QUANTIZED_AS(ADD, quantized_arithmetic, OP_ADD),
    QUANTIZED_AS(SUB, quantized_arithmetic, OP_SUBTRACT),
    QUANTIZED_AS(MUL, quantized_arithmetic, OP_MULTIPLY),
    QUANTIZED(DIV, quantized_divide),
    QUANTIZED(SQUARED_DIFFERENCE, quantized_squared_difference),
    QUANTIZED(PRELU, quantized_prelu),
    QUANTIZED(ADD_N, quantized_add_n),
    QUANTIZED_AS(EQUAL, quantized_comparison, OP_EQUAL),
    QUANTIZED_AS(NOT_EQUAL, quantized_comparison, OP_EQUAL),
    QUANTIZED_AS(LESS, quantized_comparison, OP_LESS),
    QUANTIZED_AS(LESS_EQUAL, quantized_comparison, OP_LESS_EQUAL),
    QUANTIZED_AS(GREATER, quantized_comparison, OP_LESS),
    QUANTIZED_AS(GREATER_EQUAL, quantized_comparison, OP_LESS_EQUAL),

    /* functions.c */
    QUANTIZED(ABS, quantized_function),
    QUANTIZED(ELU, quantized_function),
    QUANTIZED(HARD_SWISH, quantized_function),
    QUANTIZED(LEAKY_RELU, quantized_function),
    QUANTIZED(LOGISTIC, quantized_function),
    QUANTIZED(RELU, quantized_function),
    QUANTIZED(RELU6, quantized_function),
    QUANTIZED(RELU_0_TO_1, quantized_function),
    QUANTIZED(RELU_N1_TO_1, quantized_function),
    QUANTIZED(RSQRT, quantized_function),
    QUANTIZED(TANH, quantized_function),
    QUANTIZED(QUANTIZE, quantized_quantize),

    /* images.c */
    QUANTIZED_AS(AVERAGE_POOL_2D, quantized_pool, OP_AVERAGE_POOL),
    QUANTIZED_AS(MAX_POOL_2D, quantized_pool, OP_MAX_POOL),
    QUANTIZED(RESIZE_BILINEAR, quantized_resize_bilinear),

    /* layers.c */
    QUANTIZED(BATCH_MATMUL, quantized_matmul),
    QUANTIZED(CONV_2D, quantized_conv),
    QUANTIZED(DEPTHWISE_CONV_2D, quantized_depthwise_conv),
    QUANTIZED(FULLY_CONNECTED, quantized_dense),
    QUANTIZED(TRANSPOSE_CONV, quantized_transposed_conv),

    /* lstm.c */
    QUANTIZED(UNIDIRECTIONAL_SEQUENCE_LSTM, quantized_lstm),

    /* movement.c */
    QUANTIZED(CONCATENATION, quantized_concatenation),
    QUANTIZED(BATCH_TO_SPACE_ND, quantized_move),
    QUANTIZED(DEPTH_TO_SPACE, quantized_move),
    QUANTIZED(EXPAND_DIMS, quantized_move),
    QUANTIZED(GATHER, quantized_move),
    QUANTIZED(MIRROR_PAD, quantized_move),
    QUANTIZED(PACK, quantized_move),
    QUANTIZED(PAD, quantized_move),
    QUANTIZED(RESHAPE, quantized_move),
    QUANTIZED(RESIZE_NEAREST_NEIGHBOR, quantized_move),
    QUANTIZED(SLICE, quantized_move),
    QUANTIZED(SPACE_TO_BATCH_ND, quantized_move),
    QUANTIZED(SPACE_TO_DEPTH, quantized_move),
    QUANTIZED(SPLIT, quantized_move),
    QUANTIZED(SPLIT_V, quantized_move),
    QUANTIZED(SQUEEZE, quantized_move),
    QUANTIZED(STRIDED_SLICE, quantized_move),
    QUANTIZED(TRANSPOSE, quantized_move),
    QUANTIZED(UNPACK, quantized_move),

    /* reductions.c */
    QUANTIZED_AS(MEAN, quantized_reduce, OP_REDUCE_MEAN),
    QUANTIZED_AS(SUM, quantized_reduce, OP_REDUCE_SUM),
    QUANTIZED(CUMSUM, quantized_cumsum),
    QUANTIZED(L2_NORMALIZATION, quantized_l2_normalization),

    /* softmax.c */
    QUANTIZED(SOFTMAX, quantized_softmax),
    QUANTIZED(LOG_SOFTMAX, quantized_log_softmax),

    /* svdf.c */
    QUANTIZED(SVDF, quantized_svdf),

    /* lookups.c: the lowering for floats, as a table where it can be one */
    QUANTIZED(COS, quantized_tabulate),
    QUANTIZED(EXP, quantized_tabulate),
    QUANTIZED(GELU, quantized_tabulate),
    QUANTIZED(LOG, quantized_tabulate),
    QUANTIZED(MAXIMUM, quantized_tabulate),
    QUANTIZED(MINIMUM, quantized_tabulate),
    QUANTIZED(NEG, quantized_tabulate),
    QUANTIZED(POW, quantized_tabulate),
    QUANTIZED(SIN, quantized_tabulate),
    QUANTIZED(SQRT, quantized_tabulate),
    QUANTIZED(SQUARE, quantized_tabulate),
    {0},
};
