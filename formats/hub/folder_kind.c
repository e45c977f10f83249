#include "formats/hub/folder_kind.h"

#include <string.h>

#include "formats/hub/known_keys.h"
#include "formats/hub/media/preprocessor.h"

static const char *next_suiting(member_list files, const char *name, bool (*suits)(const char *))
{
    do
        name = listing_next(files, name);
    while (name && !suits(name));
    return name;
}

const char *find_only_model(model_graph *graph, member_list files, bool (*suits)(const char *name))
{
    const char *first = next_suiting(files, NULL, suits);
    size_t count = 0;

    for (const char *name = first; name; name = next_suiting(files, name, suits))
        count++;
    if (count > 1 && graph->status == INGOT_OK) {
        (void)GRAPH_FAIL(graph, INGOT_BAD_ARGUMENT,
                         "the folder has %zu models; choose one with --model-file, from: %s", count,
                         first);
        for (const char *name = first; (name = next_suiting(files, name, suits));)
            report_append(graph->error, ", %s", name);
    }
    return first;
}

bool is_table_name(const char *name)
{
    return has_suffix(name, ".npy") || has_suffix(name, ".npy.zst");
}

static bool is_export_name(const char *name)
{
    return has_suffix(name, ".onnx");
}

static bool is_tokenizer_name(const char *name)
{
    return strstr(name, "tokenizer") != NULL;
}

const char *find_usual_export(member_list files, const char *home)
{
    const char *name = listing_find(files, "onnx", "model.onnx");

    return name ? name : listing_find(files, home, "model.onnx");
}

const char *find_export(model_graph *graph, member_list files, const char *home)
{
    const char *usual = find_usual_export(files, home);

    return usual ? usual : find_only_model(graph, files, is_export_name);
}

/* The heads of pretraining are left on many an embedder. */
const json_value *architecture_with_head(const json_value *config)
{
    const json_value *name = json_element(json_member(config, "architectures"), 0);
    bool is_bare = is_listed("*Model *ForMaskedLM *ForPreTraining", name->text) &&
                   !is_listed("*HeadModel", name->text);

    return name->kind == JSON_STRING && !is_bare ? name : NULL;
}

static const char *model_of_kind(model_graph *graph, json_text kind, const char *more)
{
    char text[CHOICE_BYTES] = "";

    text_append(text, sizeof text, "a model of the kind \"%.*s\"%s", JSON_SHOW(kind), more);
    return graph_text(graph, text, strlen(text));
}

static const json_value *settings_in(model_graph *graph, member_list files, const char *name)
{
    return graph_read_json(graph, listing_find(files, "", name));
}

static const char *describe_without_tokenizer(model_graph *graph, member_list files,
                                              const json_value *config)
{
    const json_value *type = json_member(config, "model_type");

    if (json_is(type, "model2vec"))
        return NULL;
    if (next_suiting(files, NULL, is_export_name))
        return "a network with no tokenizer";
    if (type->kind == JSON_STRING && !json_is_set(json_member(config, "vocab_size")))
        return model_of_kind(graph, type->text, " with no tokenizer");
    return NULL;
}

const char *describe_other_model(model_graph *graph, member_list files, bool has_tokenizer)
{
    const json_value *kind =
        json_member(settings_in(graph, files, "config_sentence_transformers.json"), "model_type");

    if (kind->kind == JSON_STRING && !is_listed("SentenceTransformer model2vec", kind->text))
        return model_of_kind(graph, kind->text, "");
    if (listing_find(files, "", "modules.json"))
        return NULL;

    const json_value *config = settings_in(graph, files, "config.json");
    if (listing_find(files, "", "preprocessor_config.json") || is_timm_config(config))
        return "a model for pictures or sounds";

    const json_value *architecture = architecture_with_head(config);
    if (architecture)
        return model_of_kind(graph, architecture->text, "");
    if (has_tokenizer || next_suiting(files, NULL, is_tokenizer_name))
        return NULL;
    return describe_without_tokenizer(graph, files, config);
}
