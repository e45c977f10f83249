/* Finds the weights of an ML Program that are best left as bytes. */
#ifndef INGOT_COREML_INTEGER_WEIGHTS_H
#define INGOT_COREML_INTEGER_WEIGHTS_H

#include "formats/coreml/program/operation.h"

/* Whether a layer of the main block multiplies dequantized activations by the operation's output.
 */
bool meets_integer_activations(mil_operation *op);

/* Looks through the main block for those, before it is lowered. */
void find_integer_weights(program_scope *scope, pb_bytes block);

#endif
