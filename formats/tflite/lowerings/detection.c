/* TFLite_Detection_PostProcess, the end of an SSD detector: it decodes boxes against their anchors,
 * and keeps the best that do not overlap. */
#include <math.h>

#include "formats/graph/composites/elementwise.h"
#include "formats/tflite/importer.h"
#include "formats/wire/flexbuffer.h"

enum { DETECTOR_CODES, DETECTOR_SCORES, DETECTOR_ANCHORS };
enum { FOUND_BOXES, FOUND_CLASSES, FOUND_SCORES, FOUND_COUNT, FOUND_OUTPUTS };
enum { USUAL_BOXES_PER_CLASS = 100, MOST_DETECTIONS = 1 << 20 };

static const char *const detector_keys[] = {"detections_per_class",
                                            "h_scale",
                                            "max_classes_per_detection",
                                            "max_detections",
                                            "nms_iou_threshold",
                                            "nms_score_threshold",
                                            "num_classes",
                                            "use_regular_nms",
                                            "w_scale",
                                            "x_scale",
                                            "y_scale",
                                            NULL};

static int64_t count_option(tflite_node *node, flex_map options, const char *key, double fallback)
{
    double count = flex_number(options, key, fallback);

    if (count >= 1 && count <= MOST_DETECTIONS)
        return (int64_t)count;
    (void)TFLITE_INVALID(node, "%s is missing or out of range", key);
    return 1;
}

/* Two of the codes' columns, divided by their scales. */
static graph_value *unscaled(tflite_node *node, flex_map options, int64_t first,
                             const char *const keys[2])
{
    model_graph *graph = node->graph;
    graph_value *codes =
        graph_slice(graph, tflite_input(node, DETECTOR_CODES), 2, first, first + 2);
    graph_value *scales = graph_constant(graph, INGOT_F32, &(tensor_shape){1, {2}}, LAYOUT_ROWS);

    for (int i = 0; scales->block && i < 2; i++)
        ((float *)scales->block)[i] = (float)flex_number(options, keys[i], 0);
    return graph_binary(graph, OP_DIVIDE, codes, scales);
}

/* [1, boxes, 4]: top, left, bottom and right. An anchor is a centre and two sizes. */
static graph_value *decode_boxes(tflite_node *node, flex_map options)
{
    model_graph *graph = node->graph;
    graph_value *anchors = tflite_input(node, DETECTOR_ANCHORS);
    graph_value *sizes = graph_slice(graph, anchors, 1, 2, 4);
    graph_value *shifts = unscaled(node, options, 0, (const char *[]){"y_scale", "x_scale"});
    graph_value *growth = unscaled(node, options, 2, (const char *[]){"h_scale", "w_scale"});
    graph_value *centres =
        graph_scale_shift(graph, shifts, sizes, graph_slice(graph, anchors, 1, 0, 2));
    graph_value *halves = graph_binary(graph, OP_MULTIPLY, graph_unary(graph, OP_EXP, growth),
                                       graph_with_number(graph, OP_MULTIPLY, sizes, 0.5));
    graph_value *low = graph_binary(graph, OP_SUBTRACT, centres, halves);

    return GRAPH_CONCAT(graph, 2, low, graph_binary(graph, OP_ADD, centres, halves));
}

/* Vectors with an element for each detection, the best first. */
typedef struct {
    graph_value *boxes; /* indices; -1 after the last */
    graph_value *rows;  /* of the scores */
    graph_value *scores;
} detections;

/* Suppresses within each row of scores[1, rows, boxes], and then takes the best of all rows. */
static detections best_detections(tflite_node *node, flex_map options, graph_value *boxes,
                                  graph_value *scores, int64_t most_in_row)
{
    model_graph *graph = node->graph;
    int64_t most = count_option(node, options, "max_detections", 0);
    float least = (float)flex_number(options, "nms_score_threshold", 0);
    graph_value *none = graph_number(graph, INGOT_I64, -1);
    graph_value *never = graph_number(graph, INGOT_F32, -INFINITY);
    graph_value *flat = GRAPH_INTEGERS(graph, -1);
    graph_value *spare = GRAPH_INTEGERS(graph, 0, most);
    graph_value *lists =
        GRAPH_ADD(graph, OP_SELECT_BOXES, NULL, boxes, scores, GRAPH_INTEGERS(graph, most_in_row),
                  graph_number(graph, INGOT_F32, flex_number(options, "nms_iou_threshold", 0)),
                  graph_number(graph, INGOT_F32, nextafterf(least, -INFINITY)));
    graph_value *row_length = graph_size(graph, lists, 2);

    scores = GRAPH_ADD(graph, OP_GATHER_ELEMENTS, &(axis_attributes){2}, scores, lists);
    scores =
        GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, lists, none), never, scores);
    scores = GRAPH_ADD(graph, OP_PAD, NULL, graph_reshape(graph, scores, flat), spare, never);
    lists = GRAPH_ADD(graph, OP_PAD, NULL, graph_reshape(graph, lists, flat), spare, none);

    graph_value *order = graph_binary(graph, OP_TOP_K, scores, GRAPH_INTEGERS(graph, most));
    return (detections){graph_binary(graph, OP_GATHER, lists, order),
                        graph_binary(graph, OP_DIVIDE, order, row_length),
                        graph_binary(graph, OP_GATHER, scores, order)};
}

static graph_value *zero_unless(model_graph *graph, graph_value *is_real, graph_value *x)
{
    return GRAPH_ADD(graph, OP_WHERE, NULL, is_real, x, graph_number(graph, INGOT_F32, 0));
}

static graph_value *give_detections(tflite_node *node, graph_value *boxes, detections found)
{
    model_graph *graph = node->graph;
    graph_value *is_real = graph_with_rank(
        graph, graph_binary(graph, OP_LESS, graph_number(graph, INGOT_I64, -1), found.boxes), 2);

    node->outputs[FOUND_CLASSES] =
        zero_unless(graph, is_real, graph_cast(graph, found.rows, INGOT_F32));
    node->outputs[FOUND_SCORES] = zero_unless(graph, is_real, found.scores);
    node->outputs[FOUND_COUNT] =
        graph_reduce(graph, OP_REDUCE_SUM, graph_cast(graph, is_real, INGOT_F32),
                     GRAPH_INTEGERS(graph, 1), false);
    boxes = GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){1}, boxes, found.boxes);
    return zero_unless(graph, graph_binary(graph, OP_UNSQUEEZE, is_real, GRAPH_INTEGERS(graph, 2)),
                       boxes);
}

/* The regular way suppresses within each class; in the fast one, a box counts by its best class. */
static graph_value *lower_detection(tflite_node *node)
{
    model_graph *graph = node->graph;
    fb_vector bytes = node->source->custom_options;
    flex_map options = flex_root(bytes.data, bytes.count);
    bool is_regular = flex_number(options, "use_regular_nms", 0) != 0;
    int64_t classes = count_option(node, options, "num_classes", 0);
    graph_value *boxes = decode_boxes(node, options);
    graph_value *scores = tflite_input(node, DETECTOR_SCORES);

    tflite_expect_keys(node, detector_keys);
    if (node->output_count != FOUND_OUTPUTS || boxes->shape.dims[0] != 1)
        return TFLITE_INVALID(node, "it must have a batch of 1, and %d outputs", FOUND_OUTPUTS);
    if (flex_number(options, "max_classes_per_detection", 1) != 1)
        return TFLITE_UNSUPPORTED(node, "max_classes_per_detection must be 1");
    /* A class for the background may come first. */
    scores = graph_move_axis(graph, graph_slice(graph, scores, 2, -classes, INT64_MAX), 3, 2, 1);
    if (is_regular) {
        int64_t most = count_option(node, options, "detections_per_class", USUAL_BOXES_PER_CLASS);
        return give_detections(node, boxes, best_detections(node, options, boxes, scores, most));
    }

    graph_value *best = graph_reduce(graph, OP_REDUCE_MAX, scores, GRAPH_INTEGERS(graph, 1), true);
    graph_value *own = GRAPH_ADD(graph, OP_ARG_MAX, &(arg_attributes){.axis = 1}, scores);
    detections found = best_detections(node, options, boxes, best,
                                       count_option(node, options, "max_detections", 0));
    found.rows = GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){1}, own, found.boxes);
    return give_detections(node, boxes, found);
}

const tflite_lowering tflite_detection_lowerings[] = {
    {BUILTIN_DETECTION_POSTPROCESS, lower_detection, OP_NONE, OPERANDS_WIDENED},
    {0},
};
