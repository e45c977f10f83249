/* Finds the variables of an ML Program that are added to the scores of a softmax. */
#ifndef INGOT_COREML_MASKS_H
#define INGOT_COREML_MASKS_H

#include "formats/coreml/program/operation.h"

/* Whether the operation's output is one of them. */
bool feeds_a_softmax(const mil_operation *op);

/* Looks through a block for those, before it is lowered. */
void find_masks(program_scope *scope, pb_bytes block);

#endif
