/* Winograd's transforms, as products with their matrices. */
#include "kernels/portable/portable.h"

#define A WINOGRAD_NEAR
#define B WINOGRAD_FAR

typedef float winograd_matrix[WINOGRAD_MOST_PATCH][WINOGRAD_MOST_PATCH];

/* For a side of 2, and of 4. The points are 0, then each one and its negative, then infinity. */
/* clang-format off */
static const winograd_matrix to_points[] = {
    {{-1, 0, 1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
    {{A * A * B * B, 0, -A * A - B * B, 0, 1, 0},
     {0, -A * B * B, -B * B, A, 1, 0},
     {0, A * B * B, -B * B, -A, 1, 0},
     {0, -B * A * A, -A * A, B, 1, 0},
     {0, B * A * A, -A * A, -B, 1, 0},
     {0, A * A * B * B, 0, -A * A - B * B, 0, 1}},
};

static const winograd_matrix from_points[] = {
    {{1, 1, 1, 0}, {0, 1, -1, 1}},
    {{1, 1, 1, 1, 1, 0},
     {0, A, -A, B, -B, 0},
     {0, A * A, A * A, B * B, B * B, 0},
     {0, A * A * A, -A * A * A, B * B * B, -B * B * B, 1}},
};
/* clang-format on */

#undef A
#undef B

/* x becomes m x m', where m has `rows` by `size` elements. */
static void transform_square(const winograd_matrix m, size_t rows, size_t size, winograd_matrix x)
{
    winograd_matrix half = {{0}};

    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < size; k++)
            for (size_t j = 0; j < size; j++)
                half[i][j] += m[i][k] * x[k][j];
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < rows; j++) {
            x[i][j] = 0;
            for (size_t k = 0; k < size; k++)
                x[i][j] += half[i][k] * m[j][k];
        }
    }
}

/* Leaves the test for a level patch to the caller, where it costs little beside these loops. */
bool portable_winograd_input(const winograd_patch *patch)
{
    size_t size = patch->side + 2;
    winograd_matrix x = {{0}};

    for (size_t channel = 0; channel < patch->channels; channel++) {
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                x[i][j] = patch->pixels[i][j][channel];
        transform_square(to_points[patch->side == 4], size, size, x);
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                patch->points[(i * size + j) * patch->point_stride + channel] = x[i][j];
    }
    return false;
}

void portable_winograd_output(const winograd_tile *tile)
{
    size_t size = tile->side + 2;
    winograd_matrix x = {{0}};

    for (size_t channel = 0; channel < tile->channels; channel++) {
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                x[i][j] = tile->points[(i * size + j) * tile->point_stride + channel];
        transform_square(from_points[tile->side == 4], tile->side, size, x);
        for (size_t i = 0; i < tile->side; i++)
            for (size_t j = 0; j < tile->side; j++)
                winograd_store(tile, i, j, channel, x[i][j]);
    }
}
