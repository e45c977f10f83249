/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef QUANT_OPERATORS

/* Where a tie goes. */
enum { ROUNDING_TO_EVEN, ROUNDING_AWAY_FROM_ZERO, ROUNDING_COUNT };

typedef struct {
    uint32_t rounding;
} rounding_attributes;

typedef struct {
    window_attributes window;
    uint32_t rounding;
} integer_conv_attributes;

/* The inputs of an integer layer. Its result is the i32 sum of (x - x_zero) (weights - weight_zero)
 * plus the offset. With a scale it is the f32 sum * scale + bias. With a y_zero too, that is
 * rounded, shifted and saturated to the type of y_zero. */
enum {
    INTEGER_X,           /* i8 or u8 */
    INTEGER_WEIGHTS,     /* i8 or u8 */
    INTEGER_X_ZERO,      /* i32: one, or in a matmul one for each row */
    INTEGER_WEIGHT_ZERO, /* i32: one, or one for each channel */
    INTEGER_OFFSET,      /* i32: likewise */
    INTEGER_SCALE,       /* f32: likewise */
    INTEGER_BIAS,        /* f32: likewise */
    INTEGER_Y_ZERO,      /* i8 or u8: one */
    INTEGER_INPUT_COUNT
};

typedef struct {
    uint32_t bits; /* of a weight: 2, 4 or 8 */
    int32_t depth;
} block_dense_attributes;

/* clang-format off */
#define QUANT_OPERATORS(X) \
    X(150, OP_QUANTIZE,       quantize,       3, 3,    1,    ELEMENTWISE, rounding_attributes) \
    X(151, OP_DEQUANTIZE,     dequantize,     3, 3,    1,    ELEMENTWISE, no_attributes) \
    X(152, OP_INTEGER_MATMUL, integer_matmul, 2, 8,    1,    OTHER,       rounding_attributes) \
    X(153, OP_INTEGER_CONV,   integer_conv,   2, 8,    1,    OTHER,       integer_conv_attributes) \
    X(154, OP_BLOCK_DENSE,    block_dense,    3, 4,    1,    OTHER,       block_dense_attributes)

#define QUANT_TABLES(X) X(quantized) X(microsoft_quantized)
/* clang-format on */

#endif
