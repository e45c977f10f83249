/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef INDEX_OPERATORS

typedef struct {
    int32_t axis;     /* of scatter_elements */
    uint32_t combine; /* 0 to overwrite, or OP_ADD, OP_MULTIPLY, OP_MINIMUM or OP_MAXIMUM */
} scatter_attributes;

typedef struct {
    int32_t batch_rank; /* the leading axes that the input and the indices share */
} gather_slices_attributes;

typedef struct {
    uint32_t multiplies;
    uint32_t is_exclusive; /* an element is left out of its own result */
    uint32_t is_reversed;
} cumulate_attributes;

typedef struct {
    int32_t axis;
    uint32_t takes_least;
} top_k_attributes;

typedef struct {
    uint32_t is_centered; /* a box is a center and two sizes, not two opposite corners */
} select_boxes_attributes;

/* clang-format off */
#define INDEX_OPERATORS(X) \
    X(100, OP_GATHER_ELEMENTS,  gather_elements,  2, 2, 1, OTHER, axis_attributes) \
    X(101, OP_SCATTER_ELEMENTS, scatter_elements, 3, 3, 1, OTHER, scatter_attributes) \
    X(102, OP_GATHER_SLICES,    gather_slices,    2, 2, 1, OTHER, gather_slices_attributes) \
    X(103, OP_SCATTER_SLICES,   scatter_slices,   3, 3, 1, OTHER, scatter_attributes) \
    X(104, OP_CUMULATE,         cumulate,         2, 2, 1, OTHER, cumulate_attributes) \
    X(105, OP_NONZERO,          nonzero,          1, 1, 1, OTHER, no_attributes) \
    X(106, OP_TOP_K,            top_k,            2, 2, 1, OTHER, top_k_attributes) \
    X(107, OP_RANK_ROWS,        rank_rows,        1, 1, 1, OTHER, no_attributes) \
    X(108, OP_SELECT_BOXES,     select_boxes,     4, 5, 1, OTHER, select_boxes_attributes) \
    X(109, OP_CHECK_PARTS,      check_parts,      2, 2, 1, OTHER, axis_attributes)

#define INDEX_TABLES(X) X(indexing) X(arrangement) X(selection) X(class_loss)
/* clang-format on */

#endif
