#include "tools/convert/annotate.h"

#include <string.h>

#include "formats/graph/classes.h"
#include "formats/graph/preprocessing.h"
#include "formats/hub/class_names.h"
#include "formats/hub/preprocessor.h"

/* An export may leave a size free that its graph fixes. */
static int64_t classes_of_output(const graph_port *output)
{
    int64_t declared = class_count_of(&output->shape);

    return declared >= 0 ? declared : class_count_of(&output->value->shape);
}

/* To the output of that name, or for NULL to all. Returns whether any had the places for them. */
static bool attach_labels(model_graph *graph, label_list labels, const char *name)
{
    bool is_taken = false;

    for (graph_port *port = graph->outputs; port; port = port->next) {
        bool fits =
            port->labels.count == labels.count || classes_of_output(port) == (int64_t)labels.count;
        if (!fits || (name && strcmp(port->name, name) != 0))
            continue;
        port->labels = labels;
        is_taken = true;
    }
    return is_taken;
}

/* Transformers calls its scores so. Boxes or hidden states beside them may be as long by chance. */
static const char *output_of_scores(const model_graph *graph)
{
    for (const graph_port *port = graph->outputs; port; port = port->next)
        if (strcmp(port->name, "logits") == 0)
            return port->name;
    return NULL;
}

static bool has_own_labels(const model_graph *graph)
{
    for (const graph_port *port = graph->outputs; port; port = port->next)
        if (port->labels.count)
            return true;
    return false;
}

static void attach_published_labels(model_graph *graph, const char *name, const json_value *config)
{
    label_list labels = class_names_read(graph, name, config);

    if (!labels.count || has_own_labels(graph))
        return;
    if (attach_labels(graph, labels, output_of_scores(graph)))
        GRAPH_CHOICE(graph, "labels", "%zu, from %s", labels.count, name);
    else
        GRAPH_CHOICE(graph, "labels", "none: %s has %zu, and no output has as many scores", name,
                     labels.count);
}

/* A file of so common a name may be another program's, and is then none of our business. */
static const json_value *read_model_config(model_graph *graph, const char *name)
{
    member_bytes file = {0};

    if (name)
        graph->status = graph->host.open_member(graph->host.context, name, &file.data, &file.bytes);
    if (member_mentions(file, "\"id2label\"") || member_mentions(file, "\"" TIMM_SETTINGS "\""))
        return graph_parse_json(graph, name, file);
    return graph_read_json(graph, NULL);
}

/* An input of plain bytes, or one that is declared a picture, is normalized in the graph. Inputs of
 * few axes, such as a threshold, say nothing of that unless there is no other. */
static bool takes_real_values(const model_graph *graph)
{
    const graph_port *port = graph->inputs;

    while (port && port->shape.rank >= 0 && port->shape.rank < 3)
        port = port->next;
    port = port ? port : graph->inputs;
    return port && !(port->flags & INGOT_PORT_IMAGE) &&
           (type_is_float(port->type) || port->scale != 0);
}

static void read_published_recipe(model_graph *graph, const model_source *source,
                                  const json_value *config)
{
    const json_value *timm = json_member(config, TIMM_SETTINGS);
    const char *name = source->preprocessor_config;
    ingot_preprocessing *recipe = &graph->preprocessing;

    if (name || json_is_set(timm))
        *recipe = (ingot_preprocessing){0}; /* the model's own mean may be in other units */
    if (name)
        preprocessor_read(graph, name, graph_read_json(graph, name), recipe);
    else if (json_is_set(timm))
        preprocessor_read_timm(graph, name = source->model_config, timm, recipe);
    if (!takes_real_values(graph)) {
        recipe->scale = 0;
        recipe->color_order = 0;
        memset(recipe->mean, 0, sizeof recipe->mean);
        memset(recipe->deviation, 0, sizeof recipe->deviation);
    }
    if (!preprocessing_is_empty(recipe))
        GRAPH_CHOICE(graph, "preprocessing", "from %s", name ? name : "the model's metadata");
}

ingot_status annotate_graph(model_graph *graph, const model_source *source,
                            const ingot_convert_options *options)
{
    label_list given = {options->labels, options->label_count};

    TRY(graph->status);
    if (!graph->embedder) {
        const json_value *config = read_model_config(graph, source->model_config);
        read_published_recipe(graph, source, config);
        if (!given.count)
            attach_published_labels(graph, source->model_config, config);
    }
    TRY(graph->status);
    graph->preprocessing = preprocessing_override(graph->preprocessing, &options->preprocessing);
    TRY(preprocessing_check(&graph->preprocessing, graph->error));
    if (!given.count || attach_labels(graph, given, NULL))
        return INGOT_OK;
    return refuse_labels(given.count, graph->outputs ? graph->outputs->name : "",
                         graph->outputs ? classes_of_output(graph->outputs) : -1, graph->error);
}
