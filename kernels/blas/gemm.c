#include "kernels/blas/blas.h"

#if KERNELS_BLAS

#include <cblas.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "kernels/portable/portable.h"

enum {
    STRIP_COLUMNS = 8 * PANEL_WIDTH, /* of b, unpacked for one call */
    LARGE_ROWS = 4,
    LARGE_MULTIPLY_ADDS = 1 << 15,
};

/* The serial build of OpenBLAS is not thread-safe. This is Ingot's only global. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter_blas(void)
{
    if (!openblas_get_parallel())
        pthread_mutex_lock(&serial_lock);
}

static void leave_blas(void)
{
    if (!openblas_get_parallel())
        pthread_mutex_unlock(&serial_lock);
}

static void multiply_strip(const gemm_block *block, size_t first, size_t width)
{
    for (size_t column = 0; column < width; column += PANEL_WIDTH) {
        size_t panel = (first + column) / PANEL_WIDTH * block->panel_stride;
        for (size_t k = 0; k < block->depth; k++)
            memcpy(block->scratch + k * STRIP_COLUMNS + column,
                   (const float *)block->b + panel + k * PANEL_WIDTH, PANEL_WIDTH * sizeof(float));
    }
    enter_blas();
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)block->rows, (int)width,
                (int)block->depth, 1, block->a, (int)block->a_stride, block->scratch, STRIP_COLUMNS,
                1, block->c + first, (int)block->c_stride);
    leave_blas();
}

/* OpenBLAS adds to c, which may be the residual too. */
static void start_sums(const gemm_block *block)
{
    for (size_t row = 0; row < block->rows; row++) {
        float *c = block->c + row * block->c_stride;
        const float *residual = block->residual ? block->residual + row * block->c_stride : NULL;

        for (size_t i = 0; residual && i < block->columns; i++)
            c[i] = (block->resume ? c[i] : block->bias ? block->bias[i] : 0) + residual[i];
        if (!residual && !block->resume && block->bias)
            memcpy(c, block->bias, block->columns * sizeof(float));
        else if (!residual && !block->resume)
            memset(c, 0, block->columns * sizeof(float));
    }
}

static void blas_gemm_f32(const gemm_block *block)
{
    bool clamps = block->low != -INFINITY || block->high != INFINITY;

    if (!block->depth || block->b_kind != ROW_F32 || block->a_stride > INT_MAX ||
        block->c_stride > INT_MAX) {
        portable_gemm_f32(block);
        return;
    }
    start_sums(block);
    for (size_t first = 0; first < block->columns; first += STRIP_COLUMNS) {
        size_t left = block->columns - first;
        multiply_strip(block, first, left < STRIP_COLUMNS ? left : STRIP_COLUMNS);
    }
    for (size_t row = 0; clamps && row < block->rows; row++) {
        float *c = block->c + row * block->c_stride;
        portable_clip_f32(block->low, block->high, c, c, block->columns);
    }
}

static void blas_large_gemm_f32(const gemm_block *block)
{
    if (block->rows >= LARGE_ROWS &&
        block->rows * block->columns * block->depth >= LARGE_MULTIPLY_ADDS)
        blas_gemm_f32(block);
    else
        portable_gemm_f32(block);
}

static void blas_gemm_f64(const plain_gemm *product)
{
    if (!product->depth || (product->rows | product->columns | product->depth) > INT_MAX) {
        portable_gemm_f64(product);
        return;
    }

    int columns = (int)product->columns;
    int depth = (int)product->depth;
    enter_blas();
    cblas_dgemm(CblasRowMajor, CblasNoTrans, product->transpose_b ? CblasTrans : CblasNoTrans,
                (int)product->rows, columns, depth, 1, product->a, depth, product->b,
                product->transpose_b ? depth : columns, 0, product->c, columns);
    leave_blas();
}

void blas_install_f64(kernel_set *set)
{
    set->gemm_f64 = blas_gemm_f64;
}

void blas_install_all(kernel_set *set)
{
    set->gemm_f32 = blas_gemm_f32;
    set->gemm_scratch_columns = STRIP_COLUMNS;
    set->cuts_change_bits = true;
}

void blas_install_large(kernel_set *set)
{
    blas_install_all(set);
    set->gemm_f32 = blas_large_gemm_f32;
}

#endif
