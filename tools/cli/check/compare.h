/* Comparing a result with the one that is expected. */
#ifndef INGOT_COMPARE_H
#define INGOT_COMPARE_H

#include "tools/cli/data/tensors.h"

/* Floats agree within absolute + of_usual * usual + relative * |expected|, where `usual` is about
 * the median magnitude in the expected tensor. */
typedef struct {
    double absolute;
    double of_usual;
    double relative;
} tolerance;

/* How they differ, in words; "" if they agree. */
typedef struct {
    char text[320];
} difference;

/* Compares an output of the last run with one tensor, or with a container's elements. */
ingot_status compare_output(cli *program, const loaded_model *model, size_t index,
                            const tensor_set *expected, tolerance allowed, difference *result);

#endif
