/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef INDEX_OPERATORS

/* clang-format off */
#define INDEX_OPERATORS(X)

#define INDEX_TABLES(X)
/* clang-format on */

#endif
