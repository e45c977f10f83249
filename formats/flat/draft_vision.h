/* Attribute structs, operators and tables of lowerings that are to be folded into attributes.h,
 * operator_list.h and formats/onnx/tables.c. */
#include "formats/flat/attributes.h"

#ifndef VISION_OPERATORS

enum { FILTER_NEAREST, FILTER_LINEAR, FILTER_CUBIC, FILTER_COUNT };

/* How positions in a resized axis map to the input's. ONNX's Resize defines each. */
enum {
    MAPPING_HALF_PIXEL,
    MAPPING_SYMMETRIC,
    MAPPING_PYTORCH,
    MAPPING_CORNERS,
    MAPPING_ASYMMETRIC,
    MAPPING_SHIFTED,
    MAPPING_CROP,
    MAPPING_COUNT
};

enum {
    NEAREST_HALF_DOWN,
    NEAREST_HALF_UP,
    NEAREST_DOWN,
    NEAREST_UP,
    NEAREST_UP_IF_SHRINKING,
    NEAREST_COUNT
};

typedef struct {
    int32_t axis;
    uint32_t filter;
    uint32_t mapping;
    uint32_t nearest;
    uint32_t antialias;
    uint32_t exclude_outside; /* otherwise taps outside the input read its edge */
    float cubic_slope;
    float fill; /* for a crop's positions outside the input */
} resize_attributes;

/* What lies around an image. A mirror stands on the outer pixels' centres, or on their edges. */
enum { BORDER_ZEROS, BORDER_REPEAT, BORDER_MIRROR_CENTRE, BORDER_MIRROR_EDGE, BORDER_COUNT };

typedef struct {
    uint32_t filter;
    uint32_t border;
} sample_attributes;

typedef struct {
    int32_t bins[2];
    int32_t samples; /* along each side of a bin; 0: one for each pixel */
    uint32_t takes_max;
    uint32_t half_pixel;
    float scale; /* of the boxes */
} roi_align_attributes;

typedef struct {
    int32_t strides[MAX_SPATIAL_RANK];
    int32_t dilations[MAX_SPATIAL_RANK];
} overlap_attributes;

typedef struct {
    pool_attributes pool;
    uint32_t column_major; /* in the spatial axes */
} pool_index_attributes;

/* clang-format off */
#define VISION_OPERATORS(X) \
    X(120, OP_RESIZE,         resize,         2, 4,    1,    OTHER,       resize_attributes) \
    X(121, OP_OVERLAP_ADD,    overlap_add,    4, 4,    1,    OTHER,       overlap_attributes) \
    X(122, OP_SAMPLE,         sample,         2, 2,    1,    OTHER,       sample_attributes) \
    X(123, OP_ROI_ALIGN,      roi_align,      3, 3,    1,    OTHER,       roi_align_attributes) \
    X(124, OP_SUM_POOL,       sum_pool,       1, 1,    1,    OTHER,       pool_attributes) \
    X(125, OP_MAX_POOL_INDEX, max_pool_index, 1, 1,    1,    OTHER,       pool_index_attributes) \
    X(126, OP_UNPOOL,         unpool,         3, 3,    1,    OTHER,       no_attributes)

#define VISION_TABLES(X) X(pooling) X(recurrent) X(resize) X(sampling) X(transposed)
/* clang-format on */

#endif
