/* Rounds the weights of layers and the rows of tables to f16, or to int8 with a scale for each
 * channel or row, when the user asks for that. A note tells the error. */
#include <float.h>
#include <math.h>

#include "formats/base/element.h"
#include "tools/convert/passes/panels.h"
#include "tools/convert/passes/passes.h"

/* Smaller tensors save too little, and are often those that matter most. */
enum { FEWEST_WEIGHTS = 1024, LARGEST_HALF = 65504, HALVES_AT_ONCE = 256 };

typedef struct {
    double squares;
    double error_squares;
} rounding_error;

typedef struct {
    ingot_type type;
    panel_cache cache;
    rounding_error total;
    double worst;
    const char *worst_name;
    size_t count;
} narrowing;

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

static void note_errors(model_graph *graph, const narrowing *pass)
{
    char *note = graph_allocate(graph, CHOICE_BYTES, 1);

    if (note && !pass->count) {
        text_append(note, CHOICE_BYTES, "none rounded: no large float layer or table can take it");
    } else if (note) {
        text_append(note, CHOICE_BYTES, "%zu rounded to %s, with an RMS error of ", pass->count,
                    ingot_type_name(pass->type));
        append_percentage(note, relative_error(pass->total));
        text_append(note, CHOICE_BYTES, "; at worst ");
        append_percentage(note, pass->worst);
        text_append(note, CHOICE_BYTES, ", in \"%s\"", pass->worst_name);
    }
    graph_add_note(graph, CHOICE_PREFIX "weights", note);
}

static void tally_error(narrowing *pass, rounding_error error, const char *name)
{
    pass->total.squares += error.squares;
    pass->total.error_squares += error.error_squares;
    if (!pass->count++ || relative_error(error) > pass->worst) {
        pass->worst = relative_error(error);
        pass->worst_name = name ? name : "";
    }
}

static void add_error(rounding_error *error, double x, double rounded)
{
    error->squares += x * x;
    error->error_squares += (x - rounded) * (x - rounded);
}

static void round_to_halves(const float *x, uint16_t *y, size_t count, rounding_error *error)
{
    float back[HALVES_AT_ONCE];

    elements_convert(INGOT_F32, x, INGOT_F16, y, count);
    for (size_t i = 0; i < count; i++) {
        if (i % HALVES_AT_ONCE == 0)
            elements_convert(INGOT_F16, y + i, INGOT_F32, back,
                             size_min(count - i, HALVES_AT_ONCE));
        add_error(error, x[i], back[i % HALVES_AT_ONCE]);
    }
}

/* Returns the scale. */
static float round_to_int8(const float *x, int8_t *y, size_t count, rounding_error *error)
{
    float scale = largest_magnitude(x, count) / INT8_MAX;

    for (size_t i = 0; i < count; i++) {
        y[i] = (int8_t)(isnormal(scale) ? rintf(x[i] / scale) : 0);
        add_error(error, x[i], (double)y[i] * scale);
    }
    return scale;
}

/* No codes, if the type cannot hold the weights. */
static rounded_rows round_rows(model_graph *graph, narrowing *pass, graph_value *weights,
                               int row_axes)
{
    const float *x = graph_data(graph, weights);
    size_t rows = shape_product(&weights->shape, 0, row_axes);
    size_t length = shape_product(&weights->shape, row_axes, weights->shape.rank);
    bool is_half = pass->type == INGOT_F16;
    rounding_error error = {0};

    if (!x || rows * length < FEWEST_WEIGHTS ||
        !(largest_magnitude(x, rows * length) <= (is_half ? LARGEST_HALF : FLT_MAX)))
        return (rounded_rows){NULL, NULL};

    graph_value *codes = graph_constant(graph, pass->type, &weights->shape, LAYOUT_ROWS);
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
            round_to_int8(x + row * length, (int8_t *)codes->block + row * length, length, &error);
    tally_error(pass, error, graph->origin);
    return (rounded_rows){codes, scales};
}

static graph_value *narrow_layer(model_graph *graph, narrowing *pass, const graph_node *node,
                                 int channel_axis)
{
    graph_value *weights = node->inputs[LAYER_WEIGHTS];

    if (weights->type != INGOT_F32 || !suits_panels(weights, channel_axis))
        return NULL;

    graph_value **panels = value_map_slot(graph, &pass->cache.panels, weights);
    graph_value **scales = value_map_slot(graph, &pass->cache.scales, weights);
    if (!*panels) {
        rounded_rows rounded = round_rows(graph, pass, weights, channel_axis + 1);
        if (!rounded.codes)
            return NULL;
        *panels = graph_panels(graph, graph_temporary(graph, rounded.codes), channel_axis,
                               rounded.scales ? LAYOUT_PLAIN_PANELS : LAYOUT_PANELS);
        *scales = rounded.scales;
    }
    return GRAPH_ADD(graph, node->code, &node->attributes, node->inputs[LAYER_X], *panels,
                     graph_node_input(node, LAYER_BIAS), graph_node_input(node, LAYER_RESIDUAL),
                     *scales);
}

/* A static embedder reads its table by itself, with one factor for each id at most. */
static bool embedder_can_follow(const model_graph *graph, const graph_value *table, ingot_type type)
{
    graph_value *const *tables = graph->embedder ? graph->embedder->tables : NULL;

    return !tables || table != tables[EMBEDDER_ROWS] || type == INGOT_F16 ||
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

static graph_value *narrow_table(model_graph *graph, narrowing *pass, const graph_node *gather)
{
    graph_value *table = gather->inputs[0];
    graph_value *indices = gather->inputs[1];

    if (!table->is_constant || table->type != INGOT_F32 || table->shape.rank != 2 ||
        table->shape.dims[1] < FLAT_PANEL_WIDTH || gather->attributes.of_gather.axis != 0 ||
        !embedder_can_follow(graph, table, pass->type))
        return NULL;

    rounded_rows rounded = round_rows(graph, pass, table, 1);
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

static graph_value *narrow_node(model_graph *graph, graph_node *node, void *pass)
{
    if (node->code == OP_DENSE || node->code == OP_CONV || node->code == OP_RECURRENT)
        return narrow_layer(graph, pass, node, node->code == OP_CONV);
    return node->code == OP_GATHER ? narrow_table(graph, pass, node) : NULL;
}

void narrow_weights(model_graph *graph, const ingot_convert_options *options)
{
    narrowing pass = {.type = options->weights};

    if (!pass.type)
        return;
    graph_rewrite(graph, narrow_node, &pass);
    note_errors(graph, &pass);
}
