/* A tensor as lines of elements along one axis. */
#ifndef INGOT_CORE_LINES_H
#define INGOT_CORE_LINES_H

#include "formats/base/shape.h"

typedef struct {
    size_t length;
    size_t stride; /* in elements */
} axis_lines;

static inline axis_lines lines_along(const tensor_shape *shape, int axis)
{
    return (axis_lines){(size_t)shape->dims[axis], shape_product(shape, axis + 1, shape->rank)};
}

/* Where a line's first element is. */
static inline size_t line_start(axis_lines lines, size_t line)
{
    return line / lines.stride * lines.length * lines.stride + line % lines.stride;
}

#endif
