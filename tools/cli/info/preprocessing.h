/* Printing how a model's pictures and sounds are made ready. */
#ifndef INGOT_INFO_PREPROCESSING_H
#define INGOT_INFO_PREPROCESSING_H

#include <stdbool.h>

#include "runtime/ingot.h"

/* A line, or the member "preprocessing" with a comma after it; nothing if no step is set. */
void print_preprocessing(const ingot_preprocessing *steps, bool json);

#endif
