/* What the values of an ML Program are used for, where that changes how they are lowered. Each
 * search goes through a block before that is lowered. */
#ifndef INGOT_COREML_USES_H
#define INGOT_COREML_USES_H

#include "formats/coreml/program/operation.h"

/* A mask is a value that is added to the scores of a softmax. */
void find_masks(program_scope *scope, pb_bytes block);
bool feeds_a_softmax(const mil_operation *op);

/* Weights are best left as int8 if a layer of the main block multiplies dequantized activations by
 * them. */
void find_integer_weights(program_scope *scope, pb_bytes block);
bool meets_integer_activations(mil_operation *op);

#endif
