/* Reads a Model: tells its kind, and goes through the stages of a pipeline. */
#include "formats/coreml/coreml.h"

#include "formats/coreml/importer.h"

typedef struct {
    uint32_t field;
    const char *name;
    void (*import)(coreml_stage *stage); /* NULL for a kind that is refused */
    void (*survey)(coreml_stage *stage);
} model_kind;

static void import_pipeline(coreml_stage *stage);
static void survey_pipeline(coreml_stage *stage);

static void import_identity(coreml_stage *stage)
{
    (void)stage; /* its outputs are its inputs, by name */
}

static const model_kind kinds[] = {
    {MODEL_PIPELINE_CLASSIFIER, "a pipeline", import_pipeline, survey_pipeline},
    {MODEL_PIPELINE_REGRESSOR, "a pipeline", import_pipeline, survey_pipeline},
    {MODEL_PIPELINE, "a pipeline", import_pipeline, survey_pipeline},
    {MODEL_NETWORK_REGRESSOR, "a network", import_network, survey_network},
    {MODEL_NETWORK_CLASSIFIER, "a network", import_network, survey_network},
    {MODEL_NETWORK, "a network", import_network, survey_network},
    {MODEL_PROGRAM, "a program", import_program, survey_program},
    {MODEL_SUPPRESSION, "non-maximum suppression", import_suppression, NULL},
    {MODEL_IDENTITY, "an identity", import_identity, NULL},
    {300, "a linear model (glmRegressor)", NULL, NULL},
    {301, "a support vector machine (supportVectorRegressor)", NULL, NULL},
    {302, "a tree ensemble (treeEnsembleRegressor)", NULL, NULL},
    {304, "a linear model (bayesianProbitRegressor)", NULL, NULL},
    {400, "a linear model (glmClassifier)", NULL, NULL},
    {401, "a support vector machine (supportVectorClassifier)", NULL, NULL},
    {402, "a tree ensemble (treeEnsembleClassifier)", NULL, NULL},
    {404, "a nearest-neighbour model (kNearestNeighborsClassifier)", NULL, NULL},
    {501, "a recommender (itemSimilarityRecommender)", NULL, NULL},
    {555, "an app's own model class (customModel)", NULL, NULL},
    {556, "a link to a compiled model (linkedModel)", NULL, NULL},
    {560, "a threshold on classes (classConfidenceThresholding)", NULL, NULL},
    {600, "a feature transformer (oneHotEncoder)", NULL, NULL},
    {601, "a feature transformer (imputer)", NULL, NULL},
    {602, "a feature transformer (featureVectorizer)", NULL, NULL},
    {603, "a feature transformer (dictVectorizer)", NULL, NULL},
    {604, "a feature transformer (scaler)", NULL, NULL},
    {606, "a feature transformer (categoricalMapping)", NULL, NULL},
    {607, "a feature transformer (normalizer)", NULL, NULL},
    {609, "a feature transformer (arrayFeatureExtractor)", NULL, NULL},
    {2000, "a model built into Apple's system (textClassifier)", NULL, NULL},
    {2001, "a model built into Apple's system (wordTagger)", NULL, NULL},
    {2002, "a feature extractor built into Apple's system (visionFeaturePrint)", NULL, NULL},
    {2003, "a feature extractor built into Apple's system (soundAnalysisPreprocessing)", NULL,
     NULL},
    {2004, "a model built into Apple's system (gazetteer)", NULL, NULL},
    {2005, "a model built into Apple's system (wordEmbedding)", NULL, NULL},
    {2006, "a feature extractor built into Apple's system (audioFeaturePrint)", NULL, NULL},
    {3000, "a model in a private format (serializedModel)", NULL, NULL},
};

static const model_kind *kind_of(const coreml_stage *stage)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].field == stage->kind)
            return &kinds[i];
    return NULL;
}

static void choose_function(coreml_stage *stage, const char *asked)
{
    pb_bytes description = stage->interface;
    pb_bytes rest = description;
    pb_bytes name = asked ? pb_text(asked) : pb_find(description, INTERFACE_DEFAULT_FUNCTION).bytes;
    bool has_several = pb_count(description, INTERFACE_FUNCTION) != 0;

    if (!has_several && (!asked || pb_is(name, "main")))
        return;
    for (pb_field function; pb_next_of(&rest, INTERFACE_FUNCTION, &function);) {
        if (pb_same(pb_find(function.bytes, SIGNATURE_NAME).bytes, name)) {
            stage->interface = function.bytes;
            stage->function = name;
            return;
        }
    }
    (void)GRAPH_FAIL(stage->graph, asked ? INGOT_BAD_ARGUMENT : INGOT_BAD_MODEL,
                     "no function is named \"%.*s\"; the model has%s", PB_SHOW(name),
                     has_several ? "" : " only \"main\"");
    for (pb_field function; pb_next_of(&description, INTERFACE_FUNCTION, &function);)
        report_append(stage->graph->error, " \"%.*s\"",
                      PB_SHOW(pb_find(function.bytes, SIGNATURE_NAME).bytes));
}

static coreml_stage stage_of(coreml_importer *importer, pb_bytes model, int depth)
{
    pb_field kind = pb_choice(model, MODEL_FIRST_KIND);
    coreml_stage stage = {importer,
                          importer->graph,
                          kind.bytes,
                          kind.number,
                          pb_find(model, MODEL_INTERFACE).bytes,
                          .depth = depth};

    EXPECT_FIELDS(stage.graph, "the model", model, MODEL_VERSION, MODEL_INTERFACE,
                  MODEL_IS_UPDATABLE, kind.number);
    if (graph_check_nesting(stage.graph, depth))
        choose_function(&stage, depth ? NULL : importer->options->function);

    bool is_function = stage.function.size != 0;
    stage.predicted =
        pb_find(stage.interface, is_function ? SIGNATURE_PREDICTED : INTERFACE_PREDICTED).bytes;
    stage.probabilities =
        pb_find(stage.interface, is_function ? SIGNATURE_PROBABILITIES : INTERFACE_PROBABILITIES)
            .bytes;
    return stage;
}

static void survey_stage(coreml_stage *stage)
{
    const model_kind *kind = kind_of(stage);
    coreml_importer *importer = stage->importer;

    if (stage->graph->status != INGOT_OK)
        return;
    if (!kind)
        (void)GRAPH_FAIL(stage->graph, stage->kind ? INGOT_UNSUPPORTED : INGOT_BAD_MODEL,
                         "the Core ML model is %s", stage->kind ? "of an unknown kind" : "empty");
    else if (!kind->import)
        text_append(importer->refused, sizeof importer->refused, "%s%s",
                    *importer->refused ? ", and " : "", kind->name);
    else if (kind->survey)
        kind->survey(stage);
}

static void import_stage(coreml_stage *stage)
{
    if (stage->graph->status == INGOT_OK)
        kind_of(stage)->import(stage);
}

static void visit_stages(coreml_stage *pipeline, void (*visit)(coreml_stage *stage))
{
    pb_bytes rest = pipeline->kind == MODEL_PIPELINE
                        ? pipeline->body
                        : pb_find(pipeline->body, PIPELINE_INSIDE).bytes;
    size_t number = 0;

    for (pb_field model;
         pipeline->graph->status == INGOT_OK && pb_next_of(&rest, PIPELINE_STAGE, &model);) {
        coreml_stage stage = stage_of(pipeline->importer, model.bytes, pipeline->depth + 1);
        visit(&stage);
        if (pipeline->graph->status != INGOT_OK)
            report_prepend(pipeline->graph->error, "stage %zu: ", number);
        number++;
    }
}

static void survey_pipeline(coreml_stage *stage)
{
    visit_stages(stage, survey_stage);
}

static void import_pipeline(coreml_stage *stage)
{
    visit_stages(stage, import_stage);
}

static void import_model(coreml_importer *importer, pb_bytes model)
{
    model_graph *graph = importer->graph;
    coreml_stage stage = stage_of(importer, model, 0);

    survey_stage(&stage);
    if (*importer->refused)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                         "only neural networks convert, and this Core ML %s %s",
                         kind_of(&stage)->import ? "pipeline has" : "model is", importer->refused);
    missing_refuse(graph, &importer->missing);
    if (graph->status != INGOT_OK)
        return;
    coreml_import_inputs(&stage);
    import_stage(&stage);
    list_inner(importer);
    coreml_bind_outputs(&stage);
    coreml_import_metadata(&stage, pb_find(model, MODEL_INTERFACE).bytes);
}

bool count_work(coreml_importer *importer)
{
    if (++importer->work > FLAT_MAX_NODES)
        (void)GRAPH_FAIL(importer->graph, INGOT_UNSUPPORTED, "over the limit of %d nodes",
                         FLAT_MAX_NODES);
    return importer->graph->status == INGOT_OK;
}

bool coreml_is_model(const void *data, size_t bytes)
{
    bool is_damaged = false;
    pb_bytes model = {data, bytes, &is_damaged};

    return pb_find(model, MODEL_VERSION).scalar && pb_choice(model, MODEL_FIRST_KIND).number;
}

ingot_status coreml_import(model_graph *graph, const void *data, size_t bytes,
                           const import_options *options)
{
    bool is_damaged = false;
    pb_bytes model = {data, bytes, &is_damaged};
    coreml_importer importer = {graph, options, .features = {.graph = graph},
                                .inner = {.graph = graph}};

    if (!pb_find(model, MODEL_VERSION).scalar)
        return graph->status = FAIL(graph->error, INGOT_BAD_MODEL, "not a Core ML model");
    if (!is_damaged)
        import_model(&importer, model);
    /* Whatever else went wrong may have come from this. */
    if (is_damaged)
        graph->status = FAIL(graph->error, INGOT_BAD_MODEL,
                             "the Core ML file is truncated or damaged: a field is malformed, or "
                             "runs past its end");
    return graph->status;
}
