/* Layers that resize the last two axes. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/images.h"

enum { UPSAMPLE_FACTORS = 1, UPSAMPLE_FILTER = 5, UPSAMPLE_SPACING, UPSAMPLE_FRACTIONS };
enum { RESIZE_SIZES = 1, RESIZE_SPACING };
enum { CROP_SIZES = 1, CROP_IS_NORMALIZED, CROP_SPACING, CROP_BOX_FORM, CROP_SCALE };
enum { BOX_WIDTH_FIRST = 1, BOX_CENTRED = 2, BOX_FORM_COUNT = 4 };

/* An enumerator that is the one field of a message. */
static uint32_t wrapped_mode(const coreml_layer *layer, uint32_t field, uint32_t count)
{
    enum { MODE = 1 };
    pb_bytes wrapper = layer_part(layer, field);

    EXPECT_FIELDS(layer->graph, "its mode", wrapper, MODE);
    return expect_mode(layer->graph, "its mode", pb_find(wrapper, MODE), count);
}

static point_spacing read_spacing(const coreml_layer *layer, uint32_t field)
{
    static const point_spacing spacings[] = {SPACING_CORNERS, SPACING_CORNERS_CENTRED,
                                             SPACING_ASYMMETRIC, SPACING_BINS};

    return spacings[wrapped_mode(layer, field, COUNT_OF(spacings))];
}

static void read_scales(coreml_layer *layer, double *scales)
{
    pb_scalars fractions = pb_scalars_of(layer->params, UPSAMPLE_FRACTIONS, PB_FIXED32);
    size_t count = pb_scalar_count(fractions);
    int32_t factors[2];

    layer_ask(layer, layer->params, UPSAMPLE_FRACTIONS);
    if (count && count != 2)
        (void)LAYER_INVALID(layer, "fractionalScalingFactor needs a height and a width");
    layer_pair(layer, UPSAMPLE_FACTORS, 1, factors);
    for (int i = 0; i < 2; i++) {
        uint64_t bits = 0;
        scales[i] = pb_next_scalar(&fractions, &bits) ? pb_float(bits) : (double)factors[i];
    }
}

static graph_value *lower_upsample(coreml_layer *layer)
{
    static const point_spacing spacings[] = {SPACING_ASYMMETRIC, SPACING_CORNERS,
                                             SPACING_HALF_PIXEL};
    resize_method method = {FILTER_NEAREST, SPACING_ASYMMETRIC, NEAREST_DOWN};
    double scales[2];

    if (layer_mode(layer, UPSAMPLE_FILTER, 2)) {
        method.filter = FILTER_LINEAR;
        method.spacing = spacings[layer_mode(layer, UPSAMPLE_SPACING, COUNT_OF(spacings))];
    }
    read_scales(layer, scales);
    return graph_rescale(layer->graph, layer_input(layer, 0), method, scales, 2);
}

static graph_value *lower_resize_bilinear(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    resize_method method = {.filter = FILTER_LINEAR,
                            .spacing = read_spacing(layer, RESIZE_SPACING)};
    int32_t target[2];

    layer_pair(layer, RESIZE_SIZES, 1, target);

    graph_value *sizes[] = {GRAPH_INTEGERS(graph, target[0]), GRAPH_INTEGERS(graph, target[1])};
    return graph_resize(graph, layer_input(layer, 0), method, sizes, 2);
}

/* The boxes are [n, 1, 4 or 5, 1, 1]. */
static graph_value *lower_crop_resize(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = graph_with_rank(graph, layer_input(layer, 0), 4);
    graph_value *boxes = graph_with_rank(graph, layer_input(layer, 1), 5);
    uint32_t form = wrapped_mode(layer, CROP_BOX_FORM, BOX_FORM_COUNT);
    crop_method method = {.spacing = read_spacing(layer, CROP_SPACING),
                          .is_width_first = form & BOX_WIDTH_FIRST,
                          .is_centred = form & BOX_CENTRED,
                          .is_normalized = layer_flag(layer, CROP_IS_NORMALIZED),
                          .scale = layer_nonzero(layer, CROP_SCALE, 1)};

    layer_pair(layer, CROP_SIZES, 1, method.sizes);
    boxes = graph_binary(graph, OP_SQUEEZE, boxes, GRAPH_INTEGERS(graph, 1, 3, 4));
    return graph_crop_resize(graph, x, boxes, &method);
}

const layer_lowering resize_layers[] = {
    {"cropResize", 212, lower_crop_resize, OP_NONE, LAYER_SEQUENTIAL},
    {"resizeBilinear", 211, lower_resize_bilinear, OP_NONE, LAYER_TRAILING},
    {"upsample", 210, lower_upsample, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
