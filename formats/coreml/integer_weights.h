/* Finds the weights of an ML Program that are best left as bytes. */
#ifndef INGOT_COREML_INTEGER_WEIGHTS_H
#define INGOT_COREML_INTEGER_WEIGHTS_H

#include "formats/coreml/operation.h"

/* Whether a layer of the main block multiplies dequantized activations by the operation's output.
 */
bool meets_integer_activations(mil_operation *op);

#endif
