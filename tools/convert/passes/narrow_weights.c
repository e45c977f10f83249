/* Rounds the weights of layers and the rows of tables to f16, or to bytes with a scale for each
 * channel or row, when the user asks for that. A note tells the error. */
#include <float.h>
#include <math.h>

#include "formats/base/element.h"
#include "tools/convert/passes/panels.h"
#include "tools/convert/passes/passes.h"

/* Smaller tensors save too little, and are often those that matter most. */
enum { FEWEST_WEIGHTS = 1024, LARGEST_HALF = 65504, STRETCH = 256 };

typedef struct {
    double squares;
    double error_squares;
} rounding_error;

typedef struct {
    rounding_error total;
    double worst;
    const char *worst_name;
    size_t count;
    char note[CHOICE_BYTES];
} rounding_tally;

typedef struct {
    graph_value *codes;
    graph_value *scales; /* or NULL */
} rounded_rows;

static double relative_error(rounding_error error)
{
    return error.squares > 0 ? sqrt(error.error_squares / error.squares) : 0;
}

static void append_percentage(char *text, double share)
{
    unsigned thousandths = (unsigned)ceil(share * 1e5);

    text_append(text, CHOICE_BYTES, "%u.%u%u%u%%", thousandths / 1000, thousandths / 100 % 10,
                thousandths / 10 % 10, thousandths % 10);
}

static void note_error(model_graph *graph, rounding_error error)
{
    rounding_tally *tally = graph->rule_memory;

    tally->total.squares += error.squares;
    tally->total.error_squares += error.error_squares;
    if (!tally->count++ || relative_error(error) > tally->worst) {
        tally->worst = relative_error(error);
        tally->worst_name = graph->origin ? graph->origin : "";
    }
    tally->note[0] = '\0';
    text_append(tally->note, CHOICE_BYTES, "%zu rounded to %s, with an RMS error of ", tally->count,
                ingot_type_name(graph->weight_type));
    append_percentage(tally->note, relative_error(tally->total));
    text_append(tally->note, CHOICE_BYTES, "; at worst ");
    append_percentage(tally->note, tally->worst);
    text_append(tally->note, CHOICE_BYTES, ", in \"%s\"", tally->worst_name);
}

static void add_error(rounding_error *error, double x, double rounded)
{
    error->squares += x * x;
    error->error_squares += (x - rounded) * (x - rounded);
}

/* NaN if there is one. */
static float largest_size(const float *x, size_t count)
{
    float largest = 0;

    for (size_t i = 0; i < count; i++)
        largest = fabsf(x[i]) > largest || isnan(x[i]) ? fabsf(x[i]) : largest;
    return largest;
}

static void round_to_halves(const float *x, uint16_t *y, size_t count, rounding_error *error)
{
    float back[STRETCH];

    elements_convert(INGOT_F32, x, INGOT_F16, y, count);
    for (size_t i = 0; i < count; i++) {
        if (i % STRETCH == 0)
            elements_convert(INGOT_F16, y + i, INGOT_F32, back, size_min(count - i, STRETCH));
        add_error(error, x[i], back[i % STRETCH]);
    }
}

/* Returns the scale. */
static float round_to_bytes(const float *x, int8_t *y, size_t count, rounding_error *error)
{
    float scale = largest_size(x, count) / INT8_MAX;

    for (size_t i = 0; i < count; i++) {
        y[i] = (int8_t)(isnormal(scale) ? rintf(x[i] / scale) : 0);
        add_error(error, x[i], (double)y[i] * scale);
    }
    return scale;
}

/* No codes, if the type cannot hold the weights. */
static rounded_rows round_rows(model_graph *graph, graph_value *weights, int row_axes)
{
    const float *x = graph_data(graph, weights);
    size_t rows = shape_product(&weights->shape, 0, row_axes);
    size_t length = shape_product(&weights->shape, row_axes, weights->shape.rank);
    bool is_half = graph->weight_type == INGOT_F16;
    rounding_error error = {0};

    if (!x || rows * length < FEWEST_WEIGHTS ||
        !(largest_size(x, rows * length) <= (is_half ? LARGEST_HALF : FLT_MAX)))
        return (rounded_rows){NULL, NULL};

    graph_value *codes = graph_constant(graph, graph->weight_type, &weights->shape, LAYOUT_ROWS);
    graph_value *scales =
        is_half
            ? NULL
            : graph_constant(graph, INGOT_F32, &(tensor_shape){2, {(int64_t)rows, 1}}, LAYOUT_ROWS);
    if (graph->status != INGOT_OK)
        return (rounded_rows){NULL, NULL};
    if (is_half)
        round_to_halves(x, codes->block, rows * length, &error);
    for (size_t row = 0; scales && row < rows; row++)
        ((float *)scales->block)[row] =
            round_to_bytes(x + row * length, (int8_t *)codes->block + row * length, length, &error);
    note_error(graph, error);
    return (rounded_rows){codes, scales};
}

static graph_value *narrow_layer(model_graph *graph, const graph_node *node, int channel_axis)
{
    graph_value *weights = node->inputs[LAYER_WEIGHTS];

    if (weights->type != INGOT_F32 || !suits_panels(weights, channel_axis))
        return NULL;
    if (!weights->narrowed || !weights->narrowed->uses) {
        rounded_rows rounded = round_rows(graph, weights, channel_axis + 1);
        if (!rounded.codes)
            return NULL;
        weights->narrowed = graph_panels(graph, graph_temporary(graph, rounded.codes), channel_axis,
                                         rounded.scales ? LAYOUT_PLAIN_PANELS : LAYOUT_PANELS);
        weights->narrowed->scales = rounded.scales;
    }
    return GRAPH_ADD(graph, node->code, &node->attributes, node->inputs[LAYER_X], weights->narrowed,
                     graph_node_input(node, LAYER_BIAS), graph_node_input(node, LAYER_RESIDUAL),
                     weights->narrowed->scales);
}

/* A static embedder reads its table by itself, with one factor for each id at most. */
static bool embedder_can_follow(const model_graph *graph, const graph_value *table)
{
    graph_value *const *tables = graph->embedder ? graph->embedder->tables : NULL;

    return !tables || table != tables[EMBEDDER_ROWS] || graph->weight_type == INGOT_F16 ||
           (!tables[EMBEDDER_MAPPING] && !tables[EMBEDDER_WEIGHTS]);
}

static void give_to_embedder(model_graph *graph, rounded_rows rounded)
{
    graph_value **tables = graph->embedder->tables;

    tables[EMBEDDER_ROWS]->uses--;
    tables[EMBEDDER_ROWS] = rounded.codes;
    rounded.codes->uses++;
    if (rounded.scales) {
        tables[EMBEDDER_WEIGHTS] = graph_fold(graph, graph_as_vector(graph, rounded.scales));
        tables[EMBEDDER_WEIGHTS]->uses++;
    }
}

static graph_value *narrow_table(model_graph *graph, const graph_node *gather)
{
    graph_value *table = gather->inputs[0];
    graph_value *indices = gather->inputs[1];

    if (!table->is_constant || table->type != INGOT_F32 || table->shape.rank != 2 ||
        table->shape.dims[1] < FLAT_PANEL_WIDTH || gather->attributes.of_gather.axis != 0 ||
        !embedder_can_follow(graph, table))
        return NULL;

    rounded_rows rounded = round_rows(graph, table, 1);
    if (!rounded.codes)
        return NULL;
    if (graph->embedder && table == graph->embedder->tables[EMBEDDER_ROWS])
        give_to_embedder(graph, rounded);

    graph_value *rows =
        graph_cast(graph, graph_binary(graph, OP_GATHER, rounded.codes, indices), INGOT_F32);
    return rounded.scales ? graph_binary(graph, OP_MULTIPLY, rows,
                                         graph_binary(graph, OP_GATHER, rounded.scales, indices))
                          : rows;
}

graph_value *narrow_weights(model_graph *graph, graph_node *node)
{
    if (!graph->weight_type)
        return NULL;
    if (!graph->rule_memory) {
        rounding_tally *tally = graph->rule_memory = graph_allocate(graph, 1, sizeof *tally);
        if (!tally)
            return NULL;
        text_append(tally->note, CHOICE_BYTES,
                    "none rounded: no large float layer or table can take it");
        graph_add_note(graph, CHOICE_PREFIX "weights", tally->note);
    }
    if (node->code == OP_DENSE || node->code == OP_CONV)
        return narrow_layer(graph, node, node->code == OP_CONV);
    return node->code == OP_GATHER ? narrow_table(graph, node) : NULL;
}
