/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef MATH_OPERATORS

typedef struct {
    uint32_t inverse;
    uint32_t one_sided; /* the signal is real, and only half of its spectrum is kept */
} dft_attributes;

/* clang-format off */
#define MATH_OPERATORS(X) \
    X( 71, OP_REMAINDER,      remainder,      2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 72, OP_MODULO,         modulo,         2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 73, OP_DIVIDE_U64,     divide_u64,     2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 74, OP_MODULO_U64,     modulo_u64,     2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 75, OP_BIT_AND,        bit_and,        2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 76, OP_BIT_OR,         bit_or,         2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 77, OP_BIT_XOR,        bit_xor,        2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 78, OP_SHIFT_LEFT,     shift_left,     2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 79, OP_SHIFT_RIGHT,    shift_right,    2, 2,    1,    ELEMENTWISE, no_attributes) \
    X( 80, OP_BIT_CAST,       bit_cast,       1, 1,    1,    OTHER,       cast_attributes) \
    X( 81, OP_TAN,            tan,            1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 82, OP_ASIN,           asin,           1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 83, OP_ACOS,           acos,           1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 84, OP_ATAN,           atan,           1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 85, OP_SINH,           sinh,           1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 86, OP_COSH,           cosh,           1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 87, OP_ASINH,          asinh,          1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 88, OP_ACOSH,          acosh,          1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 89, OP_ATANH,          atanh,          1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 90, OP_SOFTPLUS,       softplus,       1, 1,    1,    ELEMENTWISE, no_attributes) \
    X( 91, OP_DETERMINANT,    determinant,    1, 1,    1,    OTHER,       no_attributes) \
    X( 92, OP_DFT,            dft,            1, 3,    1,    OTHER,       dft_attributes)

#define MATH_TABLES(X) X(activation) X(algebra) X(bit) X(norm) X(signal)
/* clang-format on */

#endif
