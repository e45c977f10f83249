/* Elementwise operators with two inputs, which broadcast. */
#ifndef INGOT_ELEMENTWISE_BINARY_H
#define INGOT_ELEMENTWISE_BINARY_H

#include "runtime/ops/core/broadcast.h"

/* The `detail` of such an operator. A type that it does not take has no row function. */
typedef struct {
    row_function *f32;
    row_function *f64;
    row_function *i64;
    row_function *boolean;
    arithmetic_kind kind; /* where `f32` is a kernel's */
    bool gives_bool;
} binary_rows;

/* Defines a row function that computes `expression` from `a` and `b`. */
#define BINARY_ROW(name, type, result_type, expression)                       \
    static void name(const strided_row *shared)                               \
    {                                                                         \
        strided_row row = *shared;                                            \
        for (size_t i = 0; HAS_ELEMENTS(type) && i < row.count; i++) {        \
            type a = ROW_ELEMENT(&row, type, 1, i);                           \
            type b = ROW_ELEMENT(&row, type, 2, i);                           \
            ROW_ELEMENT(&row, result_type, 0, i) = (result_type)(expression); \
        }                                                                     \
    }

/* The arguments are the fields of its binary_rows. */
#define BINARY_OPERATOR(name, ...)                 \
    const op_definition op_##name##_definition = { \
        binary_prepare, binary_run, OP_IN_PLACE | OP_ANY_RANK, &(const binary_rows){__VA_ARGS__}}

/* Those of every such operator. */
ingot_status binary_prepare(op_context *op);
ingot_status binary_run(op_context *op);

/* The row function for a type, or NULL. It takes `rows` as its job. */
row_function *binary_row_for(const binary_rows *rows, ingot_type type);

#endif
