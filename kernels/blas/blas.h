/* GEMM by OpenBLAS. Each function overrides a part of a set. */
#ifndef INGOT_BLAS_H
#define INGOT_BLAS_H

#include "kernels/kernels.h"

void blas_install_f64(kernel_set *set);
void blas_install_large(kernel_set *set); /* small float GEMMs stay portable */
void blas_install_all(kernel_set *set);

#endif
