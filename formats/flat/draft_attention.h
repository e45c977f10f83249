/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef ATTENTION_OPERATORS

/* clang-format off */
#define ATTENTION_OPERATORS(X)

#define ATTENTION_TABLES(X) X(attention) X(microsoft_attention) X(grouped_attention) \
    X(rotary) X(stateful) X(transformer_norm) X(fused)
/* clang-format on */

#endif
