/* A sequence is a u8 vector of entries, each a flat_entry and its tensor's data. So it goes through
 * the planner, loops and concat like any tensor. */
#ifndef INGOT_CONTROL_SEQUENCE_H
#define INGOT_CONTROL_SEQUENCE_H

#include "runtime/ops/core/operator.h"

/* What an element takes in a sequence; and writing those bytes. */
size_t sequence_entry_bytes(const tensor *element);
void sequence_write_entry(void *to, const tensor *element);

/* Writes all of an entry but the element's data, and returns where that goes. */
char *sequence_begin_entry(void *to, const tensor *element);

/* Reads the entry at `offset`, and moves past it. False if no whole one is there. */
bool sequence_next(const tensor *sequence, size_t *offset, tensor *element);

ingot_status sequence_expect_element(op_context *op, const unpack_attributes *expected,
                                     const tensor *element);

#endif
