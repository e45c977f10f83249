/* Between a NeuralNetwork's features and its blobs: pictures, and the old rank of 5. */
#include "formats/coreml/network/network.h"
#include "formats/graph/expressions.h"
#include "formats/source/constants.h"

enum { PREPROCESSING_FEATURE = 1, PREPROCESSING_SCALER = 10, PREPROCESSING_MEAN, MEAN_FLOATS = 1 };
enum { SCALER_SCALE = 10, SCALER_BLUE = 20, SCALER_GREEN, SCALER_RED, SCALER_GRAY = 30 };

static graph_value *scale_image(model_graph *graph, const coreml_feature *feature, pb_bytes scaler,
                                graph_value *x)
{
    float scale = pb_float(pb_find(scaler, SCALER_SCALE).scalar);
    int64_t channels = feature->shape.dims[2];
    graph_value *bias =
        graph_constant(graph, INGOT_F32, &(tensor_shape){3, {channels, 1, 1}}, LAYOUT_ROWS);
    float *biases = bias->block;
    bool has_bias = false;

    EXPECT_FIELDS(graph, "an image scaler", scaler, SCALER_SCALE, SCALER_BLUE, SCALER_GREEN,
                  SCALER_RED, SCALER_GRAY);
    for (uint32_t i = 0; biases && i < channels; i++) {
        uint32_t field = channels == 1     ? SCALER_GRAY
                         : feature->is_bgr ? SCALER_BLUE + i
                                           : SCALER_RED - i;
        biases[i] = pb_float(pb_find(scaler, field).scalar);
        has_bias = has_bias || biases[i] != 0;
    }
    x = graph_with_number(graph, OP_MULTIPLY, x, scale != 0 ? scale : 1);
    return has_bias ? graph_binary(graph, OP_ADD, x, bias) : x;
}

static graph_value *subtract_mean(model_graph *graph, pb_bytes mean, graph_value *x)
{
    graph_value *planes =
        graph_scalar_vector(graph, INGOT_F32, pb_scalars_of(mean, MEAN_FLOATS, PB_FIXED32));

    EXPECT_FIELDS(graph, "a mean image", mean, MEAN_FLOATS);
    return graph_binary(graph, OP_SUBTRACT, x,
                        graph_reshape(graph, planes, graph_unary(graph, OP_SHAPE, x)));
}

/* A step that names no feature serves every picture. */
static graph_value *preprocess(const network_scope *scope, const coreml_feature *feature,
                               graph_value *x)
{
    pb_bytes rest = scope->stage->body;

    for (pb_field step; pb_next_of(&rest, NETWORK_PREPROCESSING, &step);) {
        pb_bytes name = pb_find(step.bytes, PREPROCESSING_FEATURE).bytes;
        pb_field scaler = pb_find(step.bytes, PREPROCESSING_SCALER);
        pb_field mean = pb_find(step.bytes, PREPROCESSING_MEAN);

        if (name.size && !pb_same(name, feature->name))
            continue;
        EXPECT_FIELDS(scope->graph, "a preprocessing", step.bytes, PREPROCESSING_FEATURE,
                      PREPROCESSING_SCALER, PREPROCESSING_MEAN);
        if (scaler.number)
            x = scale_image(scope->graph, feature, scaler.bytes, x);
        if (mean.number)
            x = subtract_mean(scope->graph, mean.bytes, x);
    }
    return x;
}

/* For an array of any rank whose last axes hold items of `sizes`, [C,H,W]: the axes before those
 * are none, the sequence, or the sequence and the batch. */
static graph_value *as_sequence(model_graph *graph, graph_value *x, graph_value *sizes,
                                int item_rank)
{
    graph_value *given = graph_unary(graph, OP_SHAPE, x);
    graph_value *rank = graph_size(graph, given, 0);
    graph_value *padded = GRAPH_CONCAT(graph, 0, given, GRAPH_INTEGERS(graph, 1, 1));
    graph_value *second = graph_binary(graph, OP_GATHER, padded, GRAPH_INTEGERS(graph, 1));
    graph_value *has_batch =
        graph_binary(graph, OP_LESS_EQUAL, graph_number(graph, INGOT_I64, item_rank + 2), rank);
    graph_value *batch =
        GRAPH_ADD(graph, OP_WHERE, NULL, has_batch, second, GRAPH_INTEGERS(graph, 1));

    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, -1), batch, sizes));
}

graph_value *to_rank_5(model_graph *graph, graph_value *x)
{
    int rank = x->shape.rank;

    if (rank > 5)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has more than five axes",
                          describe_tensor(x->type, &x->shape).text);
    if (rank >= 3 || rank == 0)
        return graph_with_rank(graph, graph_with_rank(graph, x, rank == 5 ? 5 : 4), 5);
    if (rank != RANK_UNKNOWN)
        return graph_with_rank(
            graph, graph_append_axes(graph, rank == 1 ? graph_with_rank(graph, x, 2) : x, 2), 5);

    graph_value *given = graph_unary(graph, OP_SHAPE, x);
    graph_value *is_vector = graph_binary(graph, OP_LESS, graph_size(graph, given, 0),
                                          graph_number(graph, INGOT_I64, 3));
    graph_value *padded = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, 1, 1, 1, 1, 1), given,
                                       GRAPH_INTEGERS(graph, 1, 1));
    graph_value *picks =
        GRAPH_ADD(graph, OP_WHERE, NULL, is_vector, GRAPH_INTEGERS(graph, -5, -4, -3, -2, -1),
                  GRAPH_INTEGERS(graph, -7, -6, -5, -4, -3));
    return graph_reshape(graph, x, graph_binary(graph, OP_GATHER, padded, picks));
}

/* In a network with sequences, the declared shape is only that of one step. */
static graph_value *take_array(network_scope *scope, const coreml_feature *feature)
{
    model_graph *graph = scope->graph;
    const name_binding *given = names_find(&scope->stage->importer->features, feature->name);
    const tensor_shape *shape = &feature->shape;
    bool is_step = scope->has_sequences && given && shape_is_known(shape) &&
                   (shape->rank == 1 || shape->rank == 3);

    if (!is_step) {
        graph_value *x = graph_cast(graph, feature_take(scope->stage, feature), INGOT_F32);
        return scope->is_rank_5 ? to_rank_5(graph, x)
               : x->shape.rank  ? x
                                : graph_with_rank(graph, x, 1);
    }
    if (given->port && !given->value->uses) {
        given->port->flags |= INGOT_PORT_ANY_RANK;
        given->value->shape.rank = RANK_UNKNOWN;
    }

    graph_value *sizes = shape->rank == 1 ? GRAPH_INTEGERS(graph, shape->dims[0], 1, 1)
                                          : graph_integers(graph, shape->dims, 3);
    return as_sequence(graph, graph_cast(graph, given->value, INGOT_F32), sizes, shape->rank);
}

void bind_network_inputs(network_scope *scope)
{
    coreml_stage *stage = scope->stage;
    bool has_exact_images =
        expect_mode(scope->graph, "the network", pb_find(stage->body, NETWORK_EXACT_IMAGES), 2);
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_INPUT, &rest, &feature);) {
        graph_value *x = NULL;

        scope->graph->origin = graph_text(scope->graph, feature.name.data, feature.name.size);
        if (feature.kind == FEATURE_IMAGE)
            x = graph_with_rank(scope->graph,
                                preprocess(scope, &feature, feature_take(stage, &feature)),
                                has_exact_images ? 4 : 5);
        else
            x = take_array(scope, &feature);
        names_bind(&scope->blobs, feature.name, x);
    }
}

static graph_value *result_blob(const network_scope *scope, pb_bytes name)
{
    const name_binding *blob = names_find(&scope->blobs, name);

    if (!blob)
        return GRAPH_FAIL(scope->graph, INGOT_BAD_MODEL, "no layer writes the output \"%.*s\"",
                          PB_SHOW(name));
    return blob->value;
}

/* The output has the shape `step` in a run that gives just so much, and else all of its axes. */
static void allow_single_step(model_graph *graph, name_binding *output, tensor_shape step)
{
    graph_value *y = output->value;
    tensor_shape *kept = graph_allocate(graph, 1, sizeof *kept);

    if (!kept)
        return;

    graph_value *sizes = GRAPH_CONCAT(graph, 0, graph_integers(graph, step.dims, (size_t)step.rank),
                                      graph_unary(graph, OP_SHAPE, y));
    graph_value *is_step =
        graph_with_number(graph, OP_EQUAL, graph_size_product(graph, y, 0, y->shape.rank),
                          (double)shape_product(&step, 0, step.rank));
    graph_value *bounds =
        GRAPH_ADD(graph, OP_WHERE, NULL, is_step, GRAPH_INTEGERS(graph, 0, step.rank),
                  GRAPH_INTEGERS(graph, step.rank, INT64_MAX));

    sizes = graph_slice_between(graph, sizes, 0, graph_slice(graph, bounds, 0, 0, 1),
                                graph_slice(graph, bounds, 0, 1, 2));
    *kept = step;
    output->value = graph_reshape(graph, y, sizes);
    output->step = kept;
}

static void give_array(network_scope *scope, coreml_feature feature)
{
    graph_value *y = result_blob(scope, feature.name);
    const int64_t *dims = y->shape.dims;
    bool is_old = scope->is_rank_5 && y->shape.rank == 5 && feature.kind == FEATURE_ARRAY;
    tensor_shape step =
        is_old && feature.shape.rank == RANK_UNKNOWN ? shape_of(3, dims + 2) : feature.shape;
    size_t count = 0;

    if (is_old && (dims[0] < 0 || dims[1] < 0) && shape_count(&step, &count)) {
        feature.shape.rank = RANK_UNKNOWN;
        allow_single_step(scope->graph, feature_give(scope->stage, &feature, y), step);
        return;
    }
    if (is_old && dims[0] == 1 && dims[1] == 1)
        feature.shape = step;
    feature_give(scope->stage, &feature, y);
}

/* After a sequence or a custom layer, only a run tells whether there is one row or several. */
static void allow_single_row(network_scope *scope, pb_bytes name, tensor_shape row)
{
    name_binding *output = names_find(&scope->stage->importer->features, name);

    if (output && output->value->shape.rank > row.rank && output->value->shape.dims[0] < 0)
        allow_single_step(scope->graph, output, row);
}

static void give_network_classes(network_scope *scope)
{
    coreml_stage *stage = scope->stage;
    pb_bytes name = pb_find(stage->body, NETWORK_SCORES).bytes;
    graph_value *scores = result_blob(scope, name.size ? name : scope->last_blob);
    class_list classes = read_classes(scope->graph, stage->body);

    give_classes(stage, &classes, scores);
    if (scope->graph->status != INGOT_OK ||
        !(scope->is_rank_5 || scores->shape.rank == RANK_UNKNOWN))
        return;
    allow_single_row(scope, stage->probabilities,
                     (tensor_shape){1, {(int64_t)classes.labels.count}});
    allow_single_row(scope, stage->predicted, (tensor_shape){0});
}

void give_network_outputs(network_scope *scope)
{
    coreml_stage *stage = scope->stage;
    bool is_classifier = stage->kind == MODEL_NETWORK_CLASSIFIER;
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);)
        if (!is_classifier || !is_class_feature(stage, &feature))
            give_array(scope, feature);
    if (is_classifier && scope->graph->status == INGOT_OK)
        give_network_classes(scope);
}
