#include "formats/coreml/names.h"

#include "formats/base/checksum.h"

static name_binding **slot_of(const name_table *table, pb_bytes name)
{
    return &table->slots[(name.size ? checksum_of(name.data, name.size) : 0) % table->slot_count];
}

/* Each chain keeps its order, from the latest to the earliest. */
static void grow(name_table *table)
{
    size_t count = 4 * table->slot_count + 61;
    name_binding **slots = graph_allocate(table->graph, count, sizeof(name_binding *));
    name_binding *oldest = NULL;

    if (!slots)
        return;
    table->slots = slots;
    table->slot_count = count;
    for (name_binding *each = table->latest; each; oldest = each, each = each->earlier)
        each->in_slot = oldest;
    for (name_binding *each = oldest, *next = NULL; each; each = next) {
        name_binding **slot = slot_of(table, each->name);
        next = each->in_slot;
        each->in_slot = *slot;
        *slot = each;
    }
}

name_binding *names_bind(name_table *table, pb_bytes name, graph_value *value)
{
    if (table->count == table->slot_count)
        grow(table);

    name_binding *binding = graph_allocate(table->graph, 1, sizeof *binding);
    if (!binding)
        return &table->spare;

    name_binding **slot = slot_of(table, name);
    *binding = (name_binding){name, value, .earlier = table->latest, .in_slot = *slot};
    table->count++;
    return table->latest = *slot = binding;
}

name_binding *names_find(const name_table *table, pb_bytes name)
{
    name_binding *binding = table->count ? *slot_of(table, name) : NULL;

    while (binding && !pb_same(binding->name, name))
        binding = binding->in_slot;
    return binding;
}

void names_undo(name_table *table, const name_binding *mark)
{
    for (; table->latest != mark; table->latest = table->latest->earlier, table->count--)
        *slot_of(table, table->latest->name) = table->latest->in_slot;
}
