/* Turns 3x3 convolutions into Winograd's, whose filters take 16/9 or 4 times the room.
 *
 * Each layer gets the method that costs least, counting its time and a price for each byte that it
 * adds. The price is the lowest at which the file at most doubles. */
#include <math.h>
#include <string.h>

#include "kernels/kernels.h"
#include "tools/convert/passes/passes.h"

enum {
    DIRECT = 0, /* in place of a tile's side */
    TAPS = 9,
    FEWEST_CHANNELS = 16,
    USUAL_SIZE = 32, /* of an image whose size is free */
};

/* A core's cycles, roughly, for a multiply-add, for moving a float through a transform, and for
 * fetching a byte of weights from memory. Only their ratios matter. */
#define MULTIPLY_ADD_CYCLES (1.0 / 16)
#define TRANSFORM_CYCLES 0.35
#define FETCH_CYCLES 0.2

static bool suits_winograd(const graph_node *node)
{
    if (node->code != OP_CONV)
        return false;

    const graph_value *weights = node->inputs[LAYER_WEIGHTS];
    const int64_t *dims = weights->shape.dims;
    const window_attributes *window = &node->attributes.of_conv.window;
    return weights->is_constant && weights->type == INGOT_F32 && weights->shape.rank == 5 &&
           node->outputs->shape.rank == 4 && dims[0] == 1 && dims[1] >= FEWEST_CHANNELS &&
           dims[2] == 3 && dims[3] == 3 && dims[4] >= FEWEST_CHANNELS && window->strides[0] == 1 &&
           window->strides[1] == 1 && window->dilations[0] == 1 && window->dilations[1] == 1;
}

static double points_of(size_t side)
{
    return side == DIRECT ? TAPS : (double)((side + 2) * (side + 2));
}

static double filter_count(const graph_node *conv)
{
    const int64_t *dims = conv->inputs[LAYER_WEIGHTS]->shape.dims;

    return (double)round_up((size_t)dims[1], FLAT_PANEL_WIDTH) * (double)dims[4];
}

/* Weights that other layers share stay in the file too. */
static double added_bytes(const graph_node *conv, size_t side)
{
    double freed = side == DIRECT || conv->inputs[LAYER_WEIGHTS]->uses == 1 ? TAPS : 0;

    return (points_of(side) - freed) * filter_count(conv) * sizeof(float);
}

static double cycles_of(const graph_node *conv, size_t side)
{
    const int64_t *weights = conv->inputs[LAYER_WEIGHTS]->shape.dims;
    const int64_t *y = conv->outputs->shape.dims;
    double tiles = y[0] > 0 ? (double)y[0] : 1;

    for (int axis = 1; axis <= 2; axis++)
        tiles *= ceil((y[axis] > 0 ? (double)y[axis] : USUAL_SIZE) /
                      (side == DIRECT ? 1 : (double)side));

    double computing = tiles * filter_count(conv) * MULTIPLY_ADD_CYCLES;
    double fetching = filter_count(conv) * sizeof(float) * FETCH_CYCLES;
    double moving =
        tiles * (double)(side == DIRECT ? weights[4] : weights[1] + weights[4]) * TRANSFORM_CYCLES;
    return points_of(side) *
           (hypot(computing, fetching) + moving); /* the first two mostly overlap */
}

static size_t cheapest_side(const graph_node *conv, double price)
{
    size_t best = DIRECT;
    double least = cycles_of(conv, DIRECT);

    for (size_t side = 2; side <= WINOGRAD_MOST_SIDE; side += 2) {
        double cost = cycles_of(conv, side) + price * added_bytes(conv, side);
        best = cost < least ? side : best;
        least = fmin(cost, least);
    }
    return best;
}

static double growth_at(const model_graph *graph, double price)
{
    double bytes = 0;

    for (const graph_node *node = graph->ends.next; node != &graph->ends; node = node->next)
        bytes += suits_winograd(node) ? added_bytes(node, cheapest_side(node, price)) : 0;
    return bytes;
}

static double constant_bytes(const model_graph *graph)
{
    double bytes = 0;

    for (const graph_node *node = graph->ends.next; node != &graph->ends; node = node->next)
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && node->inputs[i]->is_constant)
                bytes += (double)graph_value_bytes(node->inputs[i]) / (double)node->inputs[i]->uses;
    return bytes;
}

/* Bisects the price's logarithm. */
static double lowest_price(const model_graph *graph)
{
    double room = constant_bytes(graph);
    double low = 0x1p-16;
    double high = 0x1p48;

    for (int step = 0; step < 20; step++) {
        double middle = sqrt(low * high);
        *(growth_at(graph, middle) <= room ? &high : &low) = middle;
    }
    return high;
}

/* What each tap adds to the filter's value at each point; see WINOGRAD_NEAR. */
static void list_tap_factors(size_t side, double factors[WINOGRAD_MOST_PATCH][3])
{
    double near = side == 2 ? 1 : WINOGRAD_NEAR;
    double points[] = {0, near, -near, WINOGRAD_FAR, -WINOGRAD_FAR};

    for (size_t i = 0; i <= side; i++) {
        double spread = 1;
        for (size_t j = 0; j <= side; j++)
            spread *= i == j ? 1 : points[i] - points[j];
        memcpy(factors[i],
               (double[]){1 / spread, points[i] / spread, points[i] * points[i] / spread},
               sizeof factors[i]);
    }
    memcpy(factors[side + 1], (double[]){0, 0, 1}, sizeof factors[0]);
}

typedef struct {
    size_t size; /* of a patch */
    size_t tap_stride;
    size_t point_stride;
    double factors[WINOGRAD_MOST_PATCH][3];
} filter_transform;

static void transform_filter(const filter_transform *how, const float *taps, float *points)
{
    for (size_t i = 0; i < how->size; i++) {
        double row[3] = {0};
        for (size_t tap = 0; tap < TAPS; tap++)
            row[tap % 3] += how->factors[i][tap / 3] * taps[tap * how->tap_stride];
        for (size_t j = 0; j < how->size; j++) {
            const double *factors = how->factors[j];
            points[(i * how->size + j) * how->point_stride] =
                (float)(row[0] * factors[0] + row[1] * factors[1] + row[2] * factors[2]);
        }
    }
}

/* NULL if a weight is not finite, since the transform would spread it to the other taps; or so
 * large that the sums at the points might overflow where the results do not. */
static graph_value *transformed_weights(model_graph *graph, graph_value *weights, size_t side)
{
    size_t outputs = (size_t)weights->shape.dims[1];
    size_t inputs = (size_t)weights->shape.dims[4];
    const float *taps = graph_data(graph, weights);
    filter_transform how = {side + 2, inputs, round_up(outputs, FLAT_PANEL_WIDTH) * inputs, {{0}}};
    tensor_shape shape = {3, {(int64_t)points_of(side), (int64_t)outputs, (int64_t)inputs}};

    for (size_t i = 0; taps && i < outputs * TAPS * inputs; i++)
        if (!(fabsf(taps[i]) < 1e9f))
            return NULL;

    graph_value *result = graph_constant(graph, INGOT_F32, &shape, LAYOUT_PANELS);
    float *panels = result->block;
    if (!taps || !panels)
        return NULL;
    memset(panels, 0, graph_value_bytes(result));
    list_tap_factors(side, how.factors);
    for (size_t first = 0; first < outputs; first += FLAT_PANEL_WIDTH)
        for (size_t input = 0; input < inputs; input++)
            for (size_t output = first; output < size_min(first + FLAT_PANEL_WIDTH, outputs);
                 output++)
                transform_filter(&how, taps + output * TAPS * inputs + input,
                                 panels + first * inputs + input * FLAT_PANEL_WIDTH + output -
                                     first);
    return result;
}

static graph_value *to_winograd(model_graph *graph, graph_node *node, void *price)
{
    size_t side = suits_winograd(node) ? cheapest_side(node, *(double *)price) : DIRECT;
    graph_value *weights =
        side == DIRECT ? NULL : transformed_weights(graph, node->inputs[LAYER_WEIGHTS], side);

    if (!weights)
        return NULL;

    node_draft layer = graph_draft(node);
    layer.code = OP_WINOGRAD_CONV;
    layer.inputs[LAYER_WEIGHTS] = weights;
    return graph_add_draft(graph, &layer);
}

void use_winograd(model_graph *graph, const ingot_convert_options *options)
{
    (void)options;
    graph_rewrite(graph, to_winograd, &(double){lowest_price(graph)});
}
