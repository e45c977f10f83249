#include "formats/coreml/fields.h"

/* A number that is 0 is the same as none. An empty message is not: it may make a choice. */
static bool is_set(pb_field field)
{
    return field.kind == PB_BYTES || field.scalar;
}

void expect_fields(model_graph *graph, const char *role, pb_bytes message, const uint32_t *known,
                   size_t count)
{
    for (pb_field field; graph->status == INGOT_OK && pb_next(&message, &field);) {
        size_t place = 0;

        while (place < count && known[place] != field.number)
            place++;
        if (place == count && is_set(field))
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                             "field %u of %s is set, and is not supported", (unsigned)field.number,
                             role);
    }
}

uint32_t expect_mode(model_graph *graph, const char *role, pb_field field, uint32_t count)
{
    if (field.scalar < count)
        return (uint32_t)field.scalar;
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "field %u of %s has the unknown mode %llu",
                     (unsigned)field.number, role, (unsigned long long)field.scalar);
    return 0;
}
