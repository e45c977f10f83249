#include "kernels/portable/portable.h"

#include <string.h>

enum { STRIP_ROWS = 16 }; /* one cache line of each output row */

void portable_transpose_32(const void *x, size_t x_stride, void *y, size_t y_stride, size_t rows,
                           size_t columns)
{
    for (size_t first = 0; first < rows; first += STRIP_ROWS) {
        size_t end = rows - first < STRIP_ROWS ? rows : first + STRIP_ROWS;
        for (size_t column = 0; column < columns; column++)
            for (size_t row = first; row < end; row++)
                memcpy((char *)y + 4 * (column * y_stride + row),
                       (const char *)x + 4 * (row * x_stride + column), 4);
    }
}
