/* Refuses the fields of a message that the importer does not know. */
#ifndef INGOT_COREML_FIELDS_H
#define INGOT_COREML_FIELDS_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

/* Fails the graph if the message sets any field but those that follow. `role` says what it is. */
#define EXPECT_FIELDS(graph, role, message, ...)                   \
    expect_fields(graph, role, message, (uint32_t[]){__VA_ARGS__}, \
                  COUNT_OF(((uint32_t[]){__VA_ARGS__})))

void expect_fields(model_graph *graph, const char *role, pb_bytes message, const uint32_t *known,
                   size_t count);

/* An enumerator, which must be below `count`. */
uint32_t expect_mode(model_graph *graph, const char *role, pb_field field, uint32_t count);

#endif
