/* Classifiers. Their dictionary of probabilities is a vector with labels. The predicted class is
 * its label where that is a number, and otherwise its index. */
#include "formats/coreml/importer.h"
#include "formats/source/constants.h"

class_list numbered_classes(model_graph *graph, graph_value *numbers)
{
    size_t count = (size_t)numbers->shape.dims[0];
    const int64_t *values = graph_data(graph, numbers);
    const char **labels = graph_allocate(graph, count, sizeof *labels);

    if (!values || !labels)
        return (class_list){0};
    for (size_t i = 0; i < count; i++)
        labels[i] = graph_numbered_text(graph, "", values[i]);
    return (class_list){{labels, count}, numbers};
}

class_list read_classes(model_graph *graph, pb_bytes message)
{
    pb_field numbers = pb_find(message, LABEL_NUMBERS);
    pb_bytes texts = pb_find(message, LABEL_TEXTS).bytes;
    const char **labels = graph_allocate(graph, pb_count(texts, VECTOR_ITEM), sizeof *labels);
    size_t count = 0;

    if (numbers.number)
        return numbered_classes(
            graph, graph_scalar_vector(graph, INGOT_I64,
                                       pb_scalars_of(numbers.bytes, VECTOR_ITEM, PB_VARINT)));
    for (pb_field text; labels && pb_next_of(&texts, VECTOR_ITEM, &text);)
        labels[count++] = graph_text(graph, text.bytes.data, text.bytes.size);
    return (class_list){{labels, count}, NULL};
}

void give_classes(coreml_stage *stage, const class_list *classes, graph_value *scores)
{
    model_graph *graph = stage->graph;
    name_table *features = &stage->importer->features;
    int64_t count = (int64_t)classes->labels.count;
    size_t elements = 0;
    bool is_sized = shape_count(&scores->shape, &elements);

    if (!count || (is_sized && elements % (size_t)count)) {
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%lld class labels do not suit the scores %s",
                         (long long)count, describe_tensor(scores->type, &scores->shape).text);
        return;
    }

    /* Only a batch gets a leading axis. */
    const tensor_shape *shape = &scores->shape;
    bool is_single = is_sized ? elements == (size_t)count
                              : shape->rank == 1 || (shape->rank > 1 && shape->dims[0] == 1 &&
                                                     (shape->rank < 5 || shape->dims[1] == 1));
    scores =
        graph_reshape(graph, graph_cast(graph, scores, INGOT_F32),
                      is_single ? GRAPH_INTEGERS(graph, count) : GRAPH_INTEGERS(graph, -1, count));

    graph_value *best = GRAPH_ADD(graph, OP_ARG_MAX, &(arg_attributes){.axis = -1}, scores);
    names_bind(features, stage->probabilities, scores)->labels = classes->labels;
    if (classes->numbers) {
        names_bind(features, stage->predicted,
                   graph_binary(graph, OP_GATHER, classes->numbers, best));
        return;
    }

    name_binding *predicted = names_bind(features, stage->predicted, best);
    predicted->labels = classes->labels;
    predicted->flags = INGOT_PORT_CLASS;
}

bool is_class_feature(const coreml_stage *stage, const coreml_feature *feature)
{
    return feature->name.size && (pb_same(feature->name, stage->predicted) ||
                                  pb_same(feature->name, stage->probabilities));
}
