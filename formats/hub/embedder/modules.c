/* The steps that sentence-transformers lists in modules.json, after the model itself. */
#include <string.h>

#include "formats/graph/expressions.h"
#include "formats/hub/embedder/importer.h"
#include "formats/source/known_keys.h"

/* Each mode's name, and its switch in the older schema, in the order in which they are joined. */
static const struct {
    const char *name;
    const char *key;
} modes[POOL_COUNT] = {
    [POOL_FIRST] = {"cls", "pooling_mode_cls_token"},
    [POOL_MAX] = {"max", "pooling_mode_max_tokens"},
    [POOL_MEAN] = {"mean", "pooling_mode_mean_tokens"},
    [POOL_ROOT_MEAN] = {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
    [POOL_WEIGHTED_MEAN] = {"weightedmean", "pooling_mode_weightedmean_tokens"},
    [POOL_LAST] = {"lasttoken", "pooling_mode_lasttoken"},
};

const char *hub_pooling_name(size_t index)
{
    return index < POOL_COUNT - POOL_FIRST ? modes[POOL_FIRST + index].name : NULL;
}

static const char *text_of(hub_importer *hub, const json_value *object, const char *key)
{
    json_text text = json_member(object, key)->text;

    return graph_text(hub->graph, text.data, text.size);
}

/* The last part of the name of a Python class in that package. Any other class keeps its whole
 * name, since its code may do anything. */
static const char *class_in(const char *package, const char *name)
{
    return strncmp(name, package, strlen(package)) == 0 ? strrchr(name, '.') + 1 : name;
}

static const char *kind_of(hub_importer *hub, const json_value *module)
{
    return class_in("sentence_transformers.", text_of(hub, module, "type"));
}

static const char *subfolder_of(hub_importer *hub, const json_value *module)
{
    const char *path = text_of(hub, module, "path");

    return strcmp(path, ".") == 0 ? "" : path;
}

void hub_read_modules(hub_importer *hub)
{
    hub->modules =
        graph_read_json(hub->graph, listing_find(hub->settings_files, "", "modules.json"));

    const json_value *first = json_element(hub->modules, 0);
    const char *kind = kind_of(hub, first);
    hub->home = subfolder_of(hub, first);
    hub->has_static_module = strcmp(kind, "StaticEmbedding") == 0;
    if (hub->modules->kind != JSON_ABSENT && first->kind != JSON_OBJECT)
        HUB_INVALID(hub, "modules.json: expected a list of modules");
    if (json_is_set(first) && strcmp(kind, "Transformer") != 0 && !hub->has_static_module)
        HUB_UNSUPPORTED(hub, "modules.json: the first module, %s, is not supported", kind);
    for (const json_value *module = hub->modules->first; module; module = module->next) {
        refuse_unknown_keys(hub->graph, "modules.json", module, "idx name path type kwargs");
        hub->has_layers |= strcmp(kind_of(hub, module), "Dense") == 0;
    }
}

#define FLAG(key) key "=true " key "=false "
#define ON_THE_VECTOR "module_input_name=sentence_embedding module_output_name=sentence_embedding "

static const char pooling_keys[] =
    "pooling_mode embedding_dimension word_embedding_dimension " FLAG("include_prompt")
        FLAG("pooling_mode_cls_token") FLAG("pooling_mode_max_tokens")
            FLAG("pooling_mode_mean_tokens") FLAG("pooling_mode_mean_sqrt_len_tokens")
                FLAG("pooling_mode_weightedmean_tokens") FLAG("pooling_mode_lasttoken");

static const char dense_keys[] =
    ON_THE_VECTOR "in_features out_features bias activation_function use_residual=false";

static void add_mode(hub_importer *hub, json_text name, ingot_status if_unknown)
{
    uint8_t *chosen = hub->record->pooling;
    size_t count = strnlen((const char *)chosen, sizeof hub->record->pooling);
    uint8_t mode = POOL_FIRST;

    while (mode < POOL_COUNT && !json_text_is(name, modes[mode].name))
        mode++;
    if (mode == POOL_COUNT || count == POOL_COUNT)
        (void)GRAPH_FAIL(hub->graph, if_unknown,
                         "cannot pool by \"%.*s\"; the modes are cls, max, mean, "
                         "mean_sqrt_len_tokens, weightedmean and lasttoken",
                         JSON_SHOW(name));
    else
        chosen[count] = mode;
}

static void add_named_mode(hub_importer *hub, const char *name)
{
    add_mode(hub, (json_text){name, strlen(name)}, INGOT_BAD_ARGUMENT);
}

static void read_modes(hub_importer *hub, const json_value *config)
{
    const json_value *named = json_member(config, "pooling_mode");

    if (json_is_set(named) && named->kind != JSON_ARRAY)
        add_mode(hub, named->text, INGOT_UNSUPPORTED);
    for (const json_value *each = named->first; each; each = each->next)
        add_mode(hub, each->text, INGOT_UNSUPPORTED);
    for (size_t mode = POOL_FIRST; mode < POOL_COUNT && !json_is_set(named); mode++)
        if (json_flag(json_member(config, modes[mode].key), false))
            add_named_mode(hub, modes[mode].name);
}

/* `config` is that of the Pooling module, or absent. */
static void choose_pooling(hub_importer *hub, const json_value *config)
{
    flat_embedder *record = hub->record;
    const char *asked = hub->overrides->pooling;
    char names[CHOICE_BYTES] = "";

    hub->full_width = record->width;
    if (hub->pools_itself) {
        if (asked)
            HUB_MISUSED(hub, "the network pools by itself, so the pooling cannot be chosen");
        if (!json_flag(json_member(config, "include_prompt"), true))
            HUB_UNSUPPORTED(hub, "the network pools by itself, so include_prompt cannot be false");
        GRAPH_CHOICE(hub->graph, "pooling", "the network's own");
        return;
    }
    if (asked)
        add_named_mode(hub, asked);
    else
        read_modes(hub, config);

    bool is_default = !record->pooling[0] && hub->rules == RULES_TRANSFORMER;
    if (!record->pooling[0])
        record->pooling[0] = POOL_MEAN;
    if (!json_flag(json_member(config, "include_prompt"), true))
        record->flags |= EMBEDDER_SKIPS_PROMPT;
    hub->full_width = 0;
    for (size_t i = 0; record->pooling[i]; i++, hub->full_width += record->width)
        text_append(names, sizeof names, "%s%s", i ? ", then " : "",
                    modes[record->pooling[i]].name);
    GRAPH_CHOICE(hub->graph, "pooling", "%s%s%s", names,
                 record->flags & EMBEDDER_SKIPS_PROMPT ? ", without the prompt" : "",
                 is_default ? " (the folder names none, and this is the default of "
                              "sentence-transformers; see --pooling)"
                            : "");
}

static const json_value *module_config(hub_importer *hub, const char *subfolder, const char *known,
                                       bool is_needed)
{
    const json_value *config = hub_settings(hub, subfolder, "config.json");

    if (!json_is_set(config) && is_needed)
        HUB_INVALID(hub,
                    "%s/config.json is missing, and modules.json needs it; give the whole folder",
                    subfolder);
    refuse_unknown_keys(hub->graph, listing_find(hub->files, subfolder, "config.json"), config,
                        known);
    return config;
}

static void add_layer(hub_importer *hub, const json_value *module, uint32_t layer)
{
    model_graph *graph = hub->graph;
    const json_value *config = module_config(hub, subfolder_of(hub, module), dense_keys, true);
    const char *function = class_in("torch.", text_of(hub, config, "activation_function"));
    bool has_tanh = !*function || strcmp(function, "Tanh") == 0;
    weight_set weights = {0};

    if (layer == EMBEDDER_MOST_LAYERS)
        HUB_UNSUPPORTED(hub, "more than %d Dense modules are not supported", EMBEDDER_MOST_LAYERS);
    if (!has_tanh && strcmp(function, "Identity") != 0)
        HUB_UNSUPPORTED(hub, "a Dense module with %s is not supported", function);
    if (!hub_read_weights(hub, subfolder_of(hub, module), &weights))
        HUB_INVALID(hub, "%s/model.safetensors is missing", subfolder_of(hub, module));

    graph_value *matrix = safetensors_get(graph, &weights, "linear.weight");
    graph_value *bias = safetensors_has(&weights, "linear.bias")
                            ? safetensors_get(graph, &weights, "linear.bias")
                            : NULL;
    int64_t outputs = matrix->shape.dims[0];
    if (matrix->shape.rank != 2 || matrix->shape.dims[1] != hub->full_width || outputs < 1 ||
        outputs > INT32_MAX || (bias && !shapes_equal(&bias->shape, &(tensor_shape){1, {outputs}})))
        HUB_INVALID(hub, "the Dense module's %s does not suit a vector of %u, or its bias",
                    describe_tensor(matrix->type, &matrix->shape).text, (unsigned)hub->full_width);
    if (graph->status != INGOT_OK)
        return;
    hub_keep(hub, EMBEDDER_LAYERS + 2 * layer, graph_cast(graph, matrix, INGOT_F32));
    if (bias)
        hub_keep(hub, EMBEDDER_LAYERS + 2 * layer + 1, graph_cast(graph, bias, INGOT_F32));
    hub->record->tanh_layers |= (uint32_t)has_tanh << layer;
    GRAPH_CHOICE(graph, "dense", "%u to %u%s", (unsigned)hub->full_width, (unsigned)outputs,
                 has_tanh ? ", then tanh" : "");
    hub->full_width = (uint32_t)outputs;
}

static void add_normalizing(hub_importer *hub, const json_value *module)
{
    const char *subfolder = subfolder_of(hub, module);

    if (strcmp(subfolder, hub->home) != 0)
        module_config(hub, subfolder, ON_THE_VECTOR, false);
    hub->module_normalizes = true;
}

void hub_apply_modules(hub_importer *hub)
{
    const json_value *module = json_element(hub->modules, 1);
    bool has_pooling = strcmp(kind_of(hub, module), "Pooling") == 0;
    uint32_t layers = 0;

    if (hub->modules->count && !has_pooling && hub->rules == RULES_TRANSFORMER &&
        !hub->pools_itself && !hub->overrides->pooling)
        HUB_UNSUPPORTED(hub,
                        "modules.json: the model is followed by %s, not by Pooling; see --pooling",
                        json_is_set(module) ? kind_of(hub, module) : "nothing");
    choose_pooling(hub, module_config(hub, has_pooling ? subfolder_of(hub, module) : "1_Pooling",
                                      pooling_keys, has_pooling && !hub->overrides->pooling));
    for (module = json_element(hub->modules, has_pooling ? 2 : 1);
         module && module->kind != JSON_ABSENT; module = module->next) {
        const char *kind = kind_of(hub, module);
        bool is_dense = strcmp(kind, "Dense") == 0;

        if (strcmp(kind, "Normalize") == 0)
            add_normalizing(hub, module);
        else if (is_dense && !hub->module_normalizes && !hub->pools_itself)
            add_layer(hub, module, layers++);
        else if (strcmp(kind, "Dropout") != 0 && !(is_dense && hub->is_finished))
            HUB_UNSUPPORTED(hub, "modules.json: the module %s is not supported there", kind);
    }
}
