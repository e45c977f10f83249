/* Runs a fused elementwise program; attributes.h has its format.
 *
 * It goes through the tensors a strip at a time. Each step applies its operator's own row function,
 * so a program gives the very bits of the nodes that it stands for. What passes from step to step
 * lies in a few strips on the stack, and never leaves the L1 cache. */
#ifndef INGOT_ELEMENTWISE_PROGRAM_H
#define INGOT_ELEMENTWISE_PROGRAM_H

#include "runtime/ops/core/strided_loop.h"

typedef struct {
    char *data;
    size_t stride; /* in bytes, from row to row */
    bool repeats;  /* one element stands for the whole row */
} plane_operand;

/* Some rows of the result, which is operand 0, and of the inputs. */
typedef struct {
    size_t rows;
    size_t columns;
    plane_operand operands[1 + PROGRAM_MOST_INPUTS];
} program_plane;

typedef struct {
    size_t inputs;
    size_t steps;
} program_size;

/* Checks that a constant begins with a program in which each step suits its operands. */
ingot_status program_check(op_context *op, const tensor *constant);

/* The rest are for steps that have passed that check. */
program_size program_measure(const program_step *steps);

/* On this thread. An input may be the result's very memory, but must not otherwise overlap it. */
void program_apply(const op_context *op, const program_step *steps, const program_plane *plane);

/* On all threads, for a simplified loop with the same operands. */
void program_run(const op_context *op, const program_step *steps, strided_loop *loop);

#endif
