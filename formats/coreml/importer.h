/* The state that the parts of the importer share. Failures go to the graph. */
#ifndef INGOT_COREML_IMPORTER_H
#define INGOT_COREML_IMPORTER_H

#include "formats/coreml/fields.h"
#include "formats/coreml/names.h"
#include "formats/coreml/schema.h"
#include "formats/graph/expressions.h"
#include "formats/source/import_options.h"
#include "formats/source/missing.h"

#define CUSTOM_ADVICE " (a custom layer, which --allow-custom keeps)"

typedef struct {
    model_graph *graph;
    const import_options *options;
    /* The values that pass into, between and out of models, in the form that users see. */
    name_table features;
    name_table inner; /* the tensors inside the models; a `proto` is the kind of their maker */
    missing_list missing;
    char refused[512]; /* the kinds of model in it that are no networks */
    size_t work;
} coreml_importer;

/* One model of a pipeline, or the only one. */
typedef struct {
    coreml_importer *importer;
    model_graph *graph;
    pb_bytes body;      /* the message of its kind */
    uint32_t kind;      /* its field in the model */
    pb_bytes interface; /* the model's description, or its chosen function's */
    pb_bytes function;  /* that function's name, or empty */
    int depth;          /* in pipelines */
    /* The names of a classifier's two outputs; empty for another model. */
    pb_bytes predicted;
    pb_bytes probabilities;
} coreml_stage;

typedef enum { SIDE_INPUT, SIDE_OUTPUT, SIDE_STATE } feature_side;

/* An input, an output or a state, as a model declares it. */
typedef struct {
    pb_bytes name;
    pb_bytes description;
    feature_kind kind;
    pb_bytes details; /* the message of that kind; a state's array */
    bool is_optional;
    bool is_bgr; /* the model wants an image so */
    /* In the form that users see. No type: it is no tensor. A flexible size is DIM_UNKNOWN. */
    ingot_type type;
    tensor_shape shape;
    tensor_shape usual; /* the same, with the defaults that flexible sizes have */
} coreml_feature;

/* Counts one more layer or operation, which a loop may lower twice. False once the graph has
 * failed. */
bool count_work(coreml_importer *importer);

/* The attribute that holds one of a custom layer's weights, in either kind of model. */
static inline const char *custom_weights_name(model_graph *graph, size_t index)
{
    return graph_numbered_text(graph, "weights.", (int64_t)index);
}

/* ---- features.c ------------------------------------------------------------------------------ */

/* Takes the next feature of that side off `rest`, which starts as the stage's interface. */
bool next_feature(const coreml_stage *stage, feature_side side, pb_bytes *rest,
                  coreml_feature *feature);

/* What an optional feature is when it is left out: its own default, or else `number`. */
graph_value *feature_default(model_graph *graph, const coreml_feature *feature, double number);

/* For one that is no tensor. */
graph_value *refuse_feature(model_graph *graph, const coreml_feature *feature);

/* ---- feature_values.c ------------------------------------------------------------------------ */

/* Gives x a declared shape of another rank, as far as that fits. */
graph_value *fit_shape(model_graph *graph, graph_value *x, const tensor_shape *declared);

/* The value of a stage's input. An image is f32[1,C,H,W], in its declared order of colours. */
graph_value *feature_take(coreml_stage *stage, const coreml_feature *feature);

/* Gives an output its value, which gets the declared type, and the shape where that fits. An image
 * comes as planes. */
name_binding *feature_give(coreml_stage *stage, const coreml_feature *feature, graph_value *value);

/* ---- ports.c --------------------------------------------------------------------------------- */

/* Remembers what a layer or an operation of that kind has made, unless in a branch or a loop. */
void offer_inner(coreml_importer *importer, pb_bytes name, const char *kind, graph_value *value);

/* The feature or else the inner tensor of that name, or NULL. */
const name_binding *find_tensor(const coreml_importer *importer, pb_bytes name);

/* Lists them in the graph, once all are lowered. */
void list_inner(const coreml_importer *importer);

/* Fails for an output that the user has asked for, and that the model lacks. */
void refuse_output(const coreml_importer *importer, const char *name);

void coreml_import_inputs(coreml_stage *stage);
void coreml_bind_outputs(coreml_stage *stage);
void coreml_import_metadata(const coreml_stage *stage, pb_bytes description);

/* The feature that holds a state's next value. */
pb_bytes next_state_name(model_graph *graph, pb_bytes state);

/* ---- classes.c ------------------------------------------------------------------------------- */

typedef struct {
    label_list labels;
    graph_value *numbers; /* i64: the labels, if they are numbers; or NULL */
} class_list;

/* From the LABEL_ fields of a message; and from an i64 vector. */
class_list read_classes(model_graph *graph, pb_bytes message);
class_list numbered_classes(model_graph *graph, graph_value *numbers);

/* Gives a classifier's two outputs their values. */
void give_classes(coreml_stage *stage, const class_list *classes, graph_value *scores);
bool is_class_feature(const coreml_stage *stage, const coreml_feature *feature);

/* ---- Each kind of model ---------------------------------------------------------------------- */

void import_network(coreml_stage *stage);
void import_program(coreml_stage *stage);
void import_suppression(coreml_stage *stage);

/* These note what the importer lacks in `missing`, before anything is lowered. */
void survey_network(coreml_stage *stage);
void survey_program(coreml_stage *stage);

#endif
