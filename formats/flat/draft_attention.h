/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef ATTENTION_OPERATORS

/* clang-format off */
#define ATTENTION_OPERATORS(X)

#define ATTENTION_TABLES(X)
/* clang-format on */

#endif
