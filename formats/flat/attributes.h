/* The operators' attributes, as the file stores them. A struct may grow at its end, and zero in a
 * new field must mean the old behaviour. Negative axes count from the last. */
#ifndef INGOT_ATTRIBUTES_H
#define INGOT_ATTRIBUTES_H

#include "runtime/ingot.h"

enum { MAX_SPATIAL_RANK = 3 };

typedef struct {
    uint32_t reserved;
} no_attributes;

typedef struct {
    int32_t axis;
} axis_attributes;

typedef struct {
    ingot_type type;
} cast_attributes;

typedef struct {
    ingot_type type;
    int32_t rank; /* -1: any */
} unpack_attributes;

typedef struct {
    uint32_t seed;
} random_attributes;

typedef struct {
    uint32_t zero_is_size; /* otherwise 0 copies the input's size at that axis */
} reshape_attributes;

typedef struct {
    uint8_t order[INGOT_MAX_RANK]; /* output axis i is input axis order[i] */
    int32_t rank;
} transpose_attributes;

typedef struct {
    float low;
    float high;
} clip_attributes;

typedef struct {
    uint32_t keep_axes;
    uint32_t empty_means_none; /* otherwise no axes means all axes */
} reduce_attributes;

typedef struct {
    int32_t axis;
    uint32_t keep_axis;
    uint32_t last_wins;
} arg_attributes;

enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP, PAD_MODE_COUNT };

typedef struct {
    uint32_t mode;
} pad_attributes;

typedef struct {
    int32_t axis; /* the first of the axes that are normalized together */
    float epsilon;
} layer_norm_attributes;

typedef struct {
    uint32_t transpose_b;
} matmul_attributes;

/* What a layer does to its result, after the bias and the residual. */
typedef struct {
    uint32_t activation; /* 0, OP_CLIP, or an operator of the activation family */
    clip_attributes clip;
} epilogue_attributes;

enum { PADDING_EXPLICIT, PADDING_SAME_UPPER, PADDING_SAME_LOWER, PADDING_COUNT };

/* Entry i belongs to spatial axis i. */
typedef struct {
    int32_t strides[MAX_SPATIAL_RANK];
    int32_t dilations[MAX_SPATIAL_RANK];
    int32_t before[MAX_SPATIAL_RANK];
    int32_t after[MAX_SPATIAL_RANK];
    uint32_t padding;
    uint32_t ceil_mode;
} window_attributes;

typedef struct {
    window_attributes window;
    epilogue_attributes epilogue;
} conv_attributes;

typedef struct {
    window_attributes window;
    int32_t kernel[MAX_SPATIAL_RANK];
    uint32_t count_padding; /* in an average */
} pool_attributes;

/* A custom node reads its own inputs, then an i64 constant whose name is the operator's, and which
 * has the type and the rank (-1: any) of each output; then one named
 * constant for each attribute. A u8 vector among those, such as a text, has a NUL added. */
typedef struct {
    uint32_t input_count;
} custom_attributes;

#endif
