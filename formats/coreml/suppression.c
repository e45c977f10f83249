/* Non-maximum suppression, as a stage of a pipeline. */
#include "formats/coreml/importer.h"
#include "formats/graph/composites/images.h"

enum {
    SUPPRESSION_PICK_TOP = 1,
    SUPPRESSION_OVERLAP = 110,
    SUPPRESSION_CONFIDENCE,
    SUPPRESSION_SCORES_IN = 200,
    SUPPRESSION_BOXES_IN,
    SUPPRESSION_OVERLAP_IN,
    SUPPRESSION_CONFIDENCE_IN,
    SUPPRESSION_SCORES_OUT = 210,
    SUPPRESSION_BOXES_OUT,
    PICK_TOP_PER_CLASS = 1,
};

static name_binding *named_input(const coreml_stage *stage, uint32_t field)
{
    return names_find(&stage->importer->features, pb_find(stage->body, field).bytes);
}

static graph_value *needed_input(const coreml_stage *stage, uint32_t field)
{
    const name_binding *given = named_input(stage, field);

    if (!given)
        return GRAPH_FAIL(stage->graph, INGOT_BAD_MODEL, "nothing gives its input \"%.*s\"",
                          PB_SHOW(pb_find(stage->body, field).bytes));
    return given->value;
}

/* The stage's own number is what an optional input falls back on. */
static graph_value *threshold(const coreml_stage *stage, uint32_t number_field, uint32_t name_field)
{
    model_graph *graph = stage->graph;
    double number = pb_double(pb_find(stage->body, number_field).scalar);
    const name_binding *given = named_input(stage, name_field);

    if (!given)
        return graph_number(graph, INGOT_F32, number);
    if (given->port && given->port->fallback) {
        coreml_feature feature = {.type = given->port->type, .shape = given->port->shape};
        graph_set_default(given->port, feature_default(graph, &feature, number));
    }
    return graph_as_scalar(graph, graph_cast(graph, given->value, INGOT_F32));
}

/* The rows that the outputs' declarations allow. Zeros fill up to the fewest. */
static void read_row_bounds(const coreml_stage *stage, int64_t *fewest, int64_t *most)
{
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);) {
        pb_bytes range = pb_nth(pb_find(feature.details, ARRAY_RANGES).bytes, VECTOR_ITEM, 0);
        int64_t low = (int64_t)pb_find(range, RANGE_LOW).scalar;
        int64_t high = (int64_t)pb_find(range, RANGE_HIGH).scalar;

        if (feature.shape.rank == 2 && feature.shape.dims[0] > 0)
            low = high = feature.shape.dims[0];
        *fewest = low > *fewest ? low : *fewest;
        *most = high > 0 && high < *most ? high : *most;
    }
}

static void give_rows(coreml_stage *stage, uint32_t field, graph_value *rows, int64_t fewest,
                      label_list labels)
{
    model_graph *graph = stage->graph;
    pb_bytes name = pb_find(stage->body, field).bytes;
    coreml_feature feature;

    if (fewest > 0) {
        graph_value *lacking = graph_binary(graph, OP_SUBTRACT, GRAPH_INTEGERS(graph, fewest),
                                            graph_sizes(graph, rows, 0, 1));
        graph_value *amounts = GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, 0),
                                            graph_with_number(graph, OP_MAXIMUM, lacking, 0));
        rows = GRAPH_ADD(graph, OP_PAD, NULL, rows, amounts, NULL, GRAPH_INTEGERS(graph, 0));
    }
    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);)
        if (pb_same(feature.name, name))
            feature_give(stage, &feature, rows)->labels = labels;
}

/* The indices of the chosen boxes, without the padding. */
static graph_value *kept_boxes(model_graph *graph, const box_choice *choice)
{
    graph_value *list = graph_as_vector(graph, graph_choose_boxes(graph, choice));
    graph_value *is_box = graph_binary(graph, OP_LESS, graph_number(graph, INGOT_I64, -1), list);
    graph_value *count =
        graph_reduce(graph, OP_REDUCE_SUM, graph_cast(graph, is_box, INGOT_I64), NULL, true);

    return graph_slice_between(graph, list, 0, NULL, count);
}

static void check_suppression_fields(model_graph *graph, pb_bytes body)
{
    EXPECT_FIELDS(graph, "the suppression", body, SUPPRESSION_PICK_TOP, LABEL_TEXTS, LABEL_NUMBERS,
                  SUPPRESSION_OVERLAP, SUPPRESSION_CONFIDENCE, SUPPRESSION_SCORES_IN,
                  SUPPRESSION_BOXES_IN, SUPPRESSION_OVERLAP_IN, SUPPRESSION_CONFIDENCE_IN,
                  SUPPRESSION_SCORES_OUT, SUPPRESSION_BOXES_OUT);
    EXPECT_FIELDS(graph, "pickTop", pb_find(body, SUPPRESSION_PICK_TOP).bytes, PICK_TOP_PER_CLASS);
}

void import_suppression(coreml_stage *stage)
{
    model_graph *graph = stage->graph;
    pb_bytes method = pb_find(stage->body, SUPPRESSION_PICK_TOP).bytes;
    int64_t fewest = 0;
    int64_t most = INT32_MAX;

    graph->origin = "nonMaximumSuppression";
    check_suppression_fields(graph, stage->body);
    read_row_bounds(stage, &fewest, &most);

    graph_value *boxes = graph_reshape(graph, needed_input(stage, SUPPRESSION_BOXES_IN),
                                       GRAPH_INTEGERS(graph, 1, -1, 4));
    graph_value *scores = needed_input(stage, SUPPRESSION_SCORES_IN);
    scores = graph_reshape(
        graph, scores,
        GRAPH_CONCAT(graph, 0, graph_sizes(graph, boxes, 0, 2), GRAPH_INTEGERS(graph, -1)));

    box_choice choice = {
        .boxes = graph_cast(graph, boxes, INGOT_F32),
        .scores = graph_cast(graph, scores, INGOT_F32),
        .most = GRAPH_INTEGERS(graph, most),
        .overlap_limit = threshold(stage, SUPPRESSION_OVERLAP, SUPPRESSION_OVERLAP_IN),
        .least_score = threshold(stage, SUPPRESSION_CONFIDENCE, SUPPRESSION_CONFIDENCE_IN),
        .is_per_class = pb_find(method, PICK_TOP_PER_CLASS).scalar != 0};
    graph_value *kept = kept_boxes(graph, &choice);

    give_rows(stage, SUPPRESSION_SCORES_OUT,
              graph_binary(graph, OP_GATHER, graph_with_rank(graph, scores, 2), kept), fewest,
              read_classes(graph, stage->body).labels);
    give_rows(stage, SUPPRESSION_BOXES_OUT,
              graph_binary(graph, OP_GATHER, graph_with_rank(graph, boxes, 2), kept), fewest,
              (label_list){0});
}
