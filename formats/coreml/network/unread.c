/* Refuses what a lowering has passed over, so that no setting is lost in silence. */
#include <string.h>

#include "formats/coreml/network/layer.h"
#include "formats/coreml/schema.h"

/* The parameters that may go unread. Most are those that Core ML ignores unless another parameter,
 * or the number of inputs, calls for them. int8DynamicQuantize only tells how to approximate. */
static const struct {
    const char *kind;
    uint8_t fields[8]; /* up to a 0 */
} idle_parameters[] = {
    {"batchedMatmul", {1, 2, 5, 6, 7, 8, 9, 10}},    /* the other form's; int8DynamicQuantize */
    {"batchnorm", {6, 17, 18}},                      /* instanceNormalization, mean, variance */
    {"categoricalDistribution", {4}},                /* eps */
    {"convolution", {100}},                          /* outputShape */
    {"convolution3d", {80, 81, 82, 83, 84, 85, 87}}, /* custom padding, outputShape */
    {"crop", {1, 5}},                                /* the other form's */
    {"custom", {40}},                                /* description */
    {"embedding", {21}},                             /* bias */
    {"embeddingND", {21}},                           /* bias */
    {"gru", {70, 71, 72}},                           /* biases */
    {"innerProduct", {21, 22}},                      /* bias, int8DynamicQuantize */
    {"loop", {3}},                                   /* conditionNetwork */
    {"mvn", {3}},                                    /* epsilon */
    {"pooling", {10, 20, 30, 31}},                   /* the window of a global one */
    {"pooling3d", {8, 9, 10, 11, 12, 13}},           /* custom padding */
    {"reduce", {2}},                                 /* epsilon */
    {"scale", {4, 5}},                               /* bias */
    {"simpleRecurrent", {32}},                       /* bias */
    {"split", {1}},                                  /* nOutputs */
    {"splitND", {2}},                                /* numSplits */
    {"unary", {2}},                                  /* alpha */
    {"upsample", {6}},                               /* linearUpsampleMode */
};

void layer_ask(const coreml_layer *layer, pb_bytes message, uint32_t field)
{
    layer_reading *asked = layer->asked;

    if (message.data != layer->params.data)
        return;
    for (size_t i = 0; i < asked->field_count; i++)
        if (asked->fields[i] == field)
            return;
    if (asked->field_count < COUNT_OF(asked->fields))
        asked->fields[asked->field_count++] = field;
}

static void pass_over_idle(const coreml_layer *layer, const char *kind)
{
    for (size_t row = 0; row < COUNT_OF(idle_parameters); row++) {
        const uint8_t *fields = idle_parameters[row].fields;
        if (strcmp(idle_parameters[row].kind, kind) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(idle_parameters[row].fields) && fields[i]; i++)
            layer_ask(layer, layer->params, fields[i]);
    }
}

void refuse_unread_in_layer(const coreml_layer *layer, const char *kind)
{
    const layer_reading *asked = layer->asked;

    if (layer->input_count > asked->input_count)
        (void)LAYER_UNSUPPORTED(layer, "input %zu, \"%.*s\", is one more than it takes",
                                asked->input_count,
                                PB_SHOW(pb_nth(layer->proto, LAYER_INPUT, asked->input_count)));
    pass_over_idle(layer, kind);
    expect_fields(layer->graph, "its parameters", layer->params, asked->fields, asked->field_count);
    EXPECT_FIELDS(layer->graph, "the layer", layer->proto, LAYER_NAME, LAYER_INPUT, LAYER_OUTPUT,
                  LAYER_INPUT_TENSOR, LAYER_OUTPUT_TENSOR, LAYER_IS_UPDATABLE,
                  pb_choice(layer->proto, LAYER_FIRST_KIND).number);
}
