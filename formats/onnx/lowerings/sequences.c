/* Sequences and optional values. */
#include "formats/graph/composites/control.h"
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

enum { MOST_UNROLLED_PARTS = 1024 };

static graph_value *position_of(onnx_node *node, size_t index)
{
    graph_value *position = onnx_optional(node, index);

    return position ? graph_cast(node->graph, position, INGOT_I64) : NULL;
}

static graph_value *lower_empty(onnx_node *node)
{
    return sequence_of(node->graph, onnx_type(node, "dtype", INGOT_F32), NULL, 0);
}

static graph_value *lower_construct(onnx_node *node)
{
    value_list elements = onnx_inputs_from(node, 0);

    return sequence_of(node->graph, onnx_input(node, 0)->type, elements.items, elements.count);
}

static graph_value *lower_length(onnx_node *node)
{
    return sequence_length(node->graph, onnx_input(node, 0));
}

static graph_value *lower_at(onnx_node *node)
{
    return sequence_at(node->graph, onnx_input(node, 0), position_of(node, 1));
}

static graph_value *lower_insert(onnx_node *node)
{
    return sequence_insert(node->graph, onnx_input(node, 0), onnx_input(node, 1),
                           position_of(node, 2));
}

static graph_value *lower_erase(onnx_node *node)
{
    return sequence_erase(node->graph, onnx_input(node, 0), position_of(node, 1));
}

static bool split_drops_axis(onnx_node *node)
{
    return !onnx_optional(node, 1) && !onnx_int(node, "keepdims", 1);
}

/* Part number `index` of a split. It begins at *start, which moves on to its end. */
static graph_value *split_part(onnx_node *node, graph_value *sizes, graph_value *index,
                               graph_value **start)
{
    model_graph *graph = node->graph;
    graph_value *axis = GRAPH_INTEGERS(graph, onnx_int(node, "axis", 0));
    graph_value *size = sizes->shape.rank ? graph_binary(graph, OP_GATHER, sizes, index) : sizes;
    graph_value *end = graph_binary(graph, OP_ADD, *start, size);
    graph_value *part = GRAPH_ADD(graph, OP_SLICE, NULL, onnx_input(node, 0), *start, end, axis);

    *start = end;
    return split_drops_axis(node) ? graph_binary(graph, OP_SQUEEZE, part, axis) : part;
}

/* `sizes` is one size for all parts, or a vector of each part's. */
static graph_value *lower_split(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *sizes =
        onnx_optional(node, 1) ? position_of(node, 1) : graph_number(graph, INGOT_I64, 1);
    graph_value *length = graph_size(graph, x, onnx_int(node, "axis", 0));
    graph_value *parts = onnx_rank(node, sizes) ? graph_size(graph, sizes, 0)
                                                : graph_divide_up(graph, length, sizes);
    graph_value *start = GRAPH_INTEGERS(graph, 0);
    double count = 0;

    if (!graph_is_number(parts, &count) || count < 0 || count > MOST_UNROLLED_PARTS)
        return sequence_split(
            graph, x, sizes,
            (split_entries_attributes){onnx_int32(node, "axis", 0), split_drops_axis(node)});

    graph_value **list = graph_allocate(graph, (size_t)count, sizeof(graph_value *));
    for (size_t i = 0; list && i < (size_t)count; i++)
        list[i] = split_part(node, sizes, graph_number(graph, INGOT_I64, (double)i), &start);
    return list ? sequence_of(graph, x->type, list, (size_t)count) : &graph->broken;
}

static graph_value *concat_part(onnx_node *node, graph_value *element)
{
    if (!onnx_flag(node, "new_axis", false))
        return element;
    return graph_binary(node->graph, OP_UNSQUEEZE, element,
                        GRAPH_INTEGERS(node->graph, onnx_int(node, "axis", 0)));
}

static graph_value *lower_concat(onnx_node *node)
{
    graph_value *sequence = onnx_input(node, 0);
    const container_facts *facts = &sequence->container;
    axis_attributes along = {onnx_int32(node, "axis", 0)};

    if (node->output_count != 1)
        return ONNX_INVALID(node, "it has one output");
    if (!facts->is_listed)
        return sequence_join(node->graph, sequence, along.axis, onnx_flag(node, "new_axis", false));

    graph_value **parts = graph_allocate(node->graph, facts->count, sizeof(graph_value *));
    for (size_t i = 0; parts && i < facts->count; i++)
        parts[i] = concat_part(node, facts->elements[i]);
    return parts ? graph_add(node->graph, OP_CONCAT, &along, parts, facts->count)
                 : &node->graph->broken;
}

static graph_value *lower_map(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_loop loop = {.trips = sequence_length(graph, onnx_input(node, 0)),
                       .initial = node->outputs,
                       .carried_count = node->output_count};

    /* The results' types are known only after the body, and an empty sequence has any. */
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i] = sequence_of(graph, INGOT_F32, NULL, 0);
    if (!graph_begin_loop(graph, &loop))
        return &graph->broken;
    for (size_t i = 0; i < node->input_count; i++)
        if (onnx_input(node, i)->container.flags)
            node->inputs[i] = sequence_at(graph, node->inputs[i], loop.index);
    onnx_lower_subgraph(node, "body", (value_list){node->inputs, node->input_count}, node->outputs,
                        node->output_count);
    for (size_t i = 0; i < node->output_count; i++) {
        loop.carried[i].container.type = node->outputs[i]->type;
        node->outputs[i] = sequence_insert(graph, &loop.carried[i], node->outputs[i], NULL);
    }
    return onnx_take_outputs(node, graph_end_loop(graph, &loop, NULL, node->outputs));
}

static graph_value *lower_optional(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_optional(node, 0);
    graph_port declared = {0};

    if (x) {
        container_facts facts = x->container;
        if (!facts.flags) {
            facts = (container_facts){.type = x->type, .rank = x->shape.rank};
            x = graph_unary(graph, OP_PACK, x);
        }
        facts.flags |= INGOT_PORT_OPTIONAL;
        return graph_container(graph, x, facts);
    }
    onnx_read_declaration(graph, pb_find(onnx_attribute(node, "type"), ATTRIBUTE_TYPE).bytes,
                          &declared);
    if (!declared.type)
        return ONNX_INVALID(node, "it has neither an input nor a type");
    return graph_container(graph, graph_cast(graph, GRAPH_INTEGERS(graph, 0), INGOT_U8),
                           (container_facts){.flags = declared.flags | INGOT_PORT_OPTIONAL,
                                             .type = declared.type,
                                             .rank = RANK_OF_NOTHING});
}

static graph_value *lower_has_element(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_optional(node, 0);

    if (!x || !(x->container.flags & INGOT_PORT_OPTIONAL))
        return graph_number(graph, INGOT_BOOL, x != NULL);
    return graph_not(
        graph, graph_with_number(graph, OP_EQUAL, graph_size(graph, x, 0), FLAT_ABSENT_BYTES));
}

static graph_value *lower_get_element(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    container_facts facts = x->container;
    unpack_attributes element = {facts.type, facts.rank < 0 ? RANK_UNKNOWN : facts.rank};

    if (facts.flags == INGOT_PORT_OPTIONAL)
        return GRAPH_ADD(node->graph, OP_UNPACK, &element, x);
    facts.flags &= INGOT_PORT_SEQUENCE;
    return facts.flags ? graph_container(node->graph, x, facts) : x;
}

const onnx_lowering onnx_sequence_lowerings[] = {
    {"ConcatFromSequence", lower_concat, OP_NONE, CONTAINERS},
    {"Optional", lower_optional, OP_NONE, CONTAINERS},
    {"OptionalGetElement", lower_get_element, OP_NONE, CONTAINERS},
    {"OptionalHasElement", lower_has_element, OP_NONE, CONTAINERS},
    {"SequenceAt", lower_at, OP_NONE, CONTAINERS},
    {"SequenceConstruct", lower_construct, OP_NONE, AS_GIVEN},
    {"SequenceEmpty", lower_empty, OP_NONE, AS_GIVEN},
    {"SequenceErase", lower_erase, OP_NONE, CONTAINERS},
    {"SequenceInsert", lower_insert, OP_NONE, CONTAINERS},
    {"SequenceLength", lower_length, OP_NONE, CONTAINERS},
    {"SequenceMap", lower_map, OP_NONE, CONTAINERS},
    {"SplitToSequence", lower_split, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
