/* The sequences and optional values of control.h. */
#include "formats/graph/composites/control.h"

#include "formats/graph/expressions.h"

/* Longer lists are not followed while converting, since each change copies one. */
enum { MOST_LISTED = 1024 };

container_facts container_merge(container_facts a, container_facts b)
{
    container_facts merged = {
        .flags = a.flags | b.flags, .type = b.type ? b.type : a.type, .rank = RANK_UNKNOWN};

    if (a.rank == b.rank || b.rank == RANK_OF_NOTHING)
        merged.rank = a.rank;
    else if (a.rank == RANK_OF_NOTHING)
        merged.rank = b.rank;
    return merged;
}

graph_value *graph_container(model_graph *graph, graph_value *entries, container_facts facts)
{
    graph_value *container = graph_unary(graph, OP_IDENTITY, entries); /* a value of its own */

    if (graph->status == INGOT_OK)
        container->container = facts;
    return container;
}

static container_facts with_element(model_graph *graph, container_facts facts,
                                    const graph_value *element)
{
    if (element->container.flags || element->type != facts.type)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a sequence of %s tensors cannot hold %s",
                         ingot_type_name(facts.type),
                         element->container.flags ? "a container" : ingot_type_name(element->type));
    return container_merge(facts, (container_facts){.rank = element->shape.rank});
}

graph_value *sequence_of(model_graph *graph, ingot_type type, graph_value *const *elements,
                         size_t count)
{
    container_facts facts = {.flags = INGOT_PORT_SEQUENCE, .type = type, .rank = RANK_OF_NOTHING};
    graph_value *entries = graph_constant(graph, INGOT_U8, &(tensor_shape){1, {0}}, LAYOUT_ROWS);

    for (size_t i = 0; i < count; i++) {
        facts = with_element(graph, facts, elements[i]);
        entries = graph_binary(graph, OP_APPEND, entries, graph_unary(graph, OP_PACK, elements[i]));
    }
    facts.is_listed = true;
    facts.elements = elements;
    facts.count = count;
    return graph_container(graph, entries, facts);
}

static void expect_sequence(model_graph *graph, const graph_value *x)
{
    if (!(x->container.flags & INGOT_PORT_SEQUENCE))
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "expected a sequence, got %s",
                         describe_tensor(x->type, &x->shape).text);
}

typedef struct entry_index {
    graph_value *bounds;
    struct entry_index *root; /* the one that it was grown from, or itself */
    bool is_used;             /* of a root */
} entry_index;

static entry_index *new_entry_index(model_graph *graph, graph_value *bounds, entry_index *root)
{
    entry_index *index = graph->status == INGOT_OK ? graph_allocate(graph, 1, sizeof *index) : NULL;

    if (index)
        *index = (entry_index){bounds, root ? root : index, false};
    return index;
}

void sequence_set_bounds(model_graph *graph, graph_value *sequence, graph_value *bounds)
{
    sequence->container.index = new_entry_index(graph, bounds, NULL);
}

bool sequence_bounds_are_used(const graph_value *sequence)
{
    return sequence->container.index && sequence->container.index->root->is_used;
}

/* This takes a walk through the sequence. So it is done right where that is made, and thus outside
 * any loop that only reads it. */
static graph_value *find_bounds(model_graph *graph, graph_value *sequence)
{
    graph_node *maker = sequence->producer;
    graph_node *cursor = graph->cursor;
    int depth = graph->depth;

    graph->cursor = maker ? maker->next : graph->ends.next;
    graph->depth = maker ? maker->depth + (maker->code == OP_LOOP) : 0;

    graph_value *offsets =
        graph_append_axes(graph, graph_unary(graph, OP_ENTRY_OFFSETS, sequence), 1);
    graph_value *starts = graph_slice(graph, offsets, 0, 0, -1);
    graph_value *bounds =
        GRAPH_CONCAT(graph, 1, starts, graph_slice(graph, offsets, 0, 1, INT64_MAX));
    graph->cursor = cursor;
    graph->depth = depth;
    return bounds;
}

graph_value *sequence_bounds(model_graph *graph, graph_value *sequence)
{
    expect_sequence(graph, sequence);
    if (!sequence->container.index && graph->status == INGOT_OK)
        sequence_set_bounds(graph, sequence, find_bounds(graph, sequence));

    entry_index *index = sequence->container.index;
    if (!index)
        return &graph->broken;
    index->root->is_used = true;
    return index->bounds;
}

graph_value *sequence_length(model_graph *graph, graph_value *sequence)
{
    if (sequence->container.is_listed)
        return graph_number(graph, INGOT_I64, (double)sequence->container.count);
    return graph_size(graph, sequence_bounds(graph, sequence), 0);
}

/* Where the entry at a position begins and ends, each as a vector of one. */
static void find_entry(model_graph *graph, graph_value *sequence, graph_value *position,
                       graph_value *bounds[2])
{
    graph_value *index =
        position ? graph_as_scalar(graph, position) : graph_number(graph, INGOT_I64, -1);
    graph_value *row = graph_binary(graph, OP_GATHER, sequence_bounds(graph, sequence), index);

    bounds[0] = graph_slice(graph, row, 0, 0, 1);
    bounds[1] = graph_slice(graph, row, 0, 1, 2);
}

/* Whether the elements are listed, and the position is a constant from 0 to `last`. */
static bool find_listed(const graph_value *sequence, const graph_value *position, size_t last,
                        size_t *index)
{
    double number = (double)last;

    if (!sequence->container.is_listed || last >= MOST_LISTED ||
        (position && !graph_is_number(position, &number)))
        return false;
    number += number < 0 ? (double)sequence->container.count : 0;
    *index = number >= 0 && number <= (double)last ? (size_t)number : SIZE_MAX;
    return *index != SIZE_MAX;
}

static unpack_attributes element_of(const container_facts *facts)
{
    return (unpack_attributes){facts->type, facts->rank < 0 ? RANK_UNKNOWN : facts->rank};
}

graph_value *sequence_at(model_graph *graph, graph_value *sequence, graph_value *position)
{
    const container_facts *facts = &sequence->container;
    unpack_attributes element = element_of(facts);
    graph_value *bounds[2];
    size_t index = 0;

    if (find_listed(sequence, position, facts->count - 1, &index))
        return facts->elements[index];
    find_entry(graph, sequence, position, bounds);
    return GRAPH_ADD(graph, OP_UNPACK, &element,
                     GRAPH_ADD(graph, OP_SLICE, NULL, sequence, bounds[0], bounds[1]));
}

/* The list with `element` put in at an index, or if that is NULL, with one taken out. */
static void edit_list(model_graph *graph, const container_facts *old, size_t index,
                      graph_value *element, container_facts *facts)
{
    graph_value **list = graph_allocate(graph, old->count + 1, sizeof(graph_value *));

    for (size_t i = 0; list && i <= old->count; i++) {
        if (i == index && element)
            list[facts->count++] = element;
        if (i < old->count && (i != index || element))
            list[facts->count++] = old->elements[i];
    }
    facts->elements = list;
    facts->is_listed = list != NULL;
}

/* The entries before byte `start`, then `middle`, which may be NULL, then those from byte `end`. */
static graph_value *splice(model_graph *graph, graph_value *sequence, graph_value *start,
                           graph_value *middle, graph_value *end)
{
    graph_value *front =
        GRAPH_ADD(graph, OP_SLICE, NULL, sequence, GRAPH_INTEGERS(graph, 0), start);
    graph_value *back =
        GRAPH_ADD(graph, OP_SLICE, NULL, sequence, end, GRAPH_INTEGERS(graph, INT64_MAX));

    return middle ? GRAPH_CONCAT(graph, 0, front, middle, back)
                  : GRAPH_CONCAT(graph, 0, front, back);
}

/* Bounds that are known grow with the sequence. */
static graph_value *append_entry(model_graph *graph, graph_value *sequence, graph_value *entry,
                                 container_facts facts)
{
    entry_index *index = sequence->container.index;

    if (index) {
        graph_value *start = graph_unary(graph, OP_SHAPE, sequence);
        graph_value *end = graph_binary(graph, OP_ADD, start, graph_unary(graph, OP_SHAPE, entry));
        graph_value *row = graph_with_rank(graph, GRAPH_CONCAT(graph, 0, start, end), 2);
        facts.index =
            new_entry_index(graph, graph_binary(graph, OP_APPEND, index->bounds, row), index->root);
    }
    return graph_container(graph, graph_binary(graph, OP_APPEND, sequence, entry), facts);
}

graph_value *sequence_insert(model_graph *graph, graph_value *sequence, graph_value *element,
                             graph_value *position)
{
    expect_sequence(graph, sequence);

    container_facts facts = with_element(graph, sequence->container, element);
    graph_value *entry = graph_unary(graph, OP_PACK, element);
    size_t index = 0;

    if (find_listed(sequence, position, sequence->container.count, &index))
        edit_list(graph, &sequence->container, index, element, &facts);
    if (!position)
        return append_entry(graph, sequence, entry, facts);

    /* There is one more offset than elements, so a negative position is one further back. */
    position = graph_reshape(graph, position, GRAPH_INTEGERS(graph, 1));
    graph_value *is_negative = graph_with_number(graph, OP_LESS, position, 0);
    position =
        graph_binary(graph, OP_SUBTRACT, position, graph_cast(graph, is_negative, INGOT_I64));

    graph_value *offsets = graph_unary(graph, OP_ENTRY_OFFSETS, sequence);
    graph_value *place = graph_binary(graph, OP_GATHER, offsets, position);
    return graph_container(graph, splice(graph, sequence, place, entry, place), facts);
}

graph_value *sequence_erase(model_graph *graph, graph_value *sequence, graph_value *position)
{
    container_facts facts = container_merge(sequence->container, sequence->container);
    graph_value *bounds[2];
    size_t index = 0;

    if (find_listed(sequence, position, sequence->container.count - 1, &index))
        edit_list(graph, &sequence->container, index, NULL, &facts);
    find_entry(graph, sequence, position, bounds);
    return graph_container(graph, splice(graph, sequence, bounds[0], NULL, bounds[1]), facts);
}

graph_value *sequence_split(model_graph *graph, graph_value *x, graph_value *sizes,
                            split_entries_attributes how)
{
    container_facts facts = {.flags = INGOT_PORT_SEQUENCE, .type = x->type, .rank = x->shape.rank};

    facts.rank -= facts.rank > 0 && how.drops_axis;
    return graph_container(graph, GRAPH_ADD(graph, OP_SPLIT_ENTRIES, &how, x, sizes), facts);
}

graph_value *sequence_join(model_graph *graph, graph_value *sequence, int32_t axis, bool adds_axis)
{
    join_entries_attributes how = {element_of(&sequence->container), axis, adds_axis};

    expect_sequence(graph, sequence);
    return GRAPH_ADD(graph, OP_JOIN_ENTRIES, &how, sequence);
}
