/* Chooses how a text becomes ids, and how a vector is finished: as the user asks, or else as the
 * folder says, or else by the rules of the package that the folder was made for. */
#include <string.h>

#include "formats/hub/importer.h"

enum { MODEL2VEC_TOKENS = 512, FALLBACK_TOKENS = 512, MOST_BELIEVABLE_TOKENS = 1 << 24 };

typedef struct {
    int64_t tokens; /* 0: no limit */
    const char *origin;
} length_limit;

static bool decide(int32_t asked, bool fallback)
{
    return asked ? asked > 0 : fallback;
}

static void choose_tokens(hub_importer *hub)
{
    const recipe_overrides *asked = hub->overrides;
    bool adds_special = decide(asked->special_tokens,
                               hub->rules == RULES_TRANSFORMER || hub->rules == RULES_BARE_TABLE);
    /* model2vec asks the tokenizer for a name that Unigram does not have. */
    bool keeps_unknown = decide(asked->unknown_tokens, hub->rules != RULES_MODEL2VEC ||
                                                           strcmp(hub->baked.kind, "Unigram") == 0);

    hub->record->flags |= adds_special ? EMBEDDER_ADDS_SPECIAL : 0;
    hub->record->dropped = keeps_unknown ? FLAT_ABSENT : hub->baked.unknown;
    GRAPH_CHOICE(hub->graph, "special tokens", "%s",
                 adds_special && hub->baked.special_count ? "added" : "none");
    GRAPH_CHOICE(hub->graph, "unknown tokens", "%s", keeps_unknown ? "kept" : "dropped");
    if (hub->rules == RULES_MODEL2VEC && json_is_set(json_member(hub->tokenizer, "padding")))
        GRAPH_CHOICE(hub->graph, "padding",
                     "none (tokenizer.json asks for some, which model2vec "
                     "averages in unless it is switched off)");
}

/* Files say "no limit" with 0, -1 or a huge number. */
static length_limit limit_in(hub_importer *hub, const json_value *settings, const char *key,
                             const char *origin)
{
    const json_value *value = json_member(settings, key);
    length_limit limit = {0, origin};

    if (json_is_set(value) && !(value->number > MOST_BELIEVABLE_TOKENS) &&
        !json_integer(value, -1, MOST_BELIEVABLE_TOKENS, &limit.tokens))
        HUB_INVALID(hub, "%s, %s, is not a number of tokens; see --max-tokens", key, origin);
    limit.tokens = limit.tokens < 0 ? 0 : limit.tokens;
    return limit;
}

static length_limit tokenizer_limit(hub_importer *hub)
{
    const json_value *truncation = json_member(hub->tokenizer, "truncation");

    if (json_is(json_member(truncation, "direction"), "Left"))
        HUB_UNSUPPORTED(hub, "tokenizer.json cuts texts on the left, which is not supported");
    return limit_in(hub, truncation, "max_length", "from tokenizer.json");
}

/* tokenizer.json comes last, since its limit is only what some earlier call left in it. */
static length_limit network_limit(hub_importer *hub)
{
    length_limit table = {hub->positions, "all that the position table holds"};
    length_limit limit =
        limit_in(hub, hub->sentence_config, "max_seq_length", "from sentence_bert_config.json");

    if (json_is(json_member(hub->tokenizer_config, "truncation_side"), "left"))
        HUB_UNSUPPORTED(hub,
                        "tokenizer_config.json cuts texts on the left, which is not supported");
    if (!limit.tokens)
        limit =
            limit_in(hub, hub->tokenizer_config, "model_max_length", "from tokenizer_config.json");
    if (table.tokens && (!limit.tokens || limit.tokens > table.tokens))
        limit = table;
    if (!limit.tokens)
        limit = tokenizer_limit(hub);
    return limit.tokens ? limit : (length_limit){FALLBACK_TOKENS, "a guess: the folder names none"};
}

static length_limit folder_limit(hub_importer *hub)
{
    if (hub->rules == RULES_TRANSFORMER)
        return network_limit(hub);
    if (hub->rules == RULES_BARE_TABLE)
        return (length_limit){0};

    length_limit own = tokenizer_limit(hub);
    if (hub->rules == RULES_STATIC_MODULE)
        return own;
    if (!own.tokens || own.tokens > MODEL2VEC_TOKENS)
        return (length_limit){MODEL2VEC_TOKENS, "model2vec's default"};
    hub->record->flags |= EMBEDDER_DROPS_LAST;
    return own;
}

static void choose_limit(hub_importer *hub)
{
    flat_embedder *record = hub->record;
    int32_t asked = hub->overrides->max_tokens;
    length_limit limit =
        asked ? (length_limit){asked < 0 ? 0 : asked, "as asked"} : folder_limit(hub);
    uint32_t special = record->flags & EMBEDDER_ADDS_SPECIAL ? hub->baked.special_count : 0;

    if (hub->positions && (!limit.tokens || limit.tokens > hub->positions))
        HUB_MISUSED(hub, "the network's position table holds only %lld tokens",
                    (long long)hub->positions);
    if (limit.tokens && limit.tokens <= special)
        HUB_MISUSED(hub, "a limit of %lld tokens leaves no room beside the %u special ones",
                    (long long)limit.tokens, (unsigned)special);
    record->max_tokens = (uint32_t)limit.tokens;
    if (hub->rules == RULES_MODEL2VEC) {
        uint64_t tokens = asked ? record->max_tokens : MODEL2VEC_TOKENS;
        uint64_t characters = tokens * hub->baked.median_length;
        record->max_characters = characters <= UINT32_MAX ? (uint32_t)characters : 0;
    }
    if (!limit.tokens)
        GRAPH_CHOICE(hub->graph, "length limit", "none");
    else if (!record->max_characters)
        GRAPH_CHOICE(hub->graph, "length limit", "%u tokens (%s)", (unsigned)limit.tokens,
                     limit.origin);
    else
        GRAPH_CHOICE(hub->graph, "length limit", "%u tokens (%s), of the first %u characters",
                     (unsigned)limit.tokens, limit.origin, (unsigned)record->max_characters);
}

/* NULL if there is none of that name. */
static const char *prompt_named(hub_importer *hub, const json_value *settings, const char *name)
{
    const json_value *prompt = json_member(json_member(settings, "prompts"), name);

    return prompt->kind == JSON_STRING
               ? graph_text(hub->graph, prompt->text.data, prompt->text.size)
               : NULL;
}

/* As in sentence-transformers, only the default prompt applies unasked. */
static void choose_prompts(hub_importer *hub, const json_value *settings)
{
    static const char *const for_documents[] = {"document", "passage", "corpus"};
    const recipe_overrides *asked = hub->overrides;
    json_text chosen = json_member(settings, "default_prompt_name")->text;
    const char *name = graph_text(hub->graph, chosen.data, chosen.size);
    const char *prompt = asked->prompt ? asked->prompt : prompt_named(hub, settings, name);
    const char *query =
        asked->query_prompt ? asked->query_prompt : prompt_named(hub, settings, "query");
    const char *offered = NULL;

    if (*name && !prompt)
        HUB_INVALID(hub, "config_sentence_transformers.json has no prompt named \"%s\"", name);
    for (size_t i = 0; i < COUNT_OF(for_documents) && !offered && !prompt; i++)
        offered = prompt_named(hub, settings, for_documents[i]);
    hub->embedder->prompt = prompt = prompt ? prompt : "";
    hub->embedder->query_prompt = query = query ? query : prompt;
    if (offered && *offered)
        GRAPH_CHOICE(hub->graph, "prompt", "none (the folder offers \"%s\"; see --prompt)",
                     offered);
    else
        GRAPH_CHOICE(hub->graph, "prompt", *prompt ? "\"%s\"" : "none%s", prompt);
    if (strcmp(query, prompt) != 0)
        GRAPH_CHOICE(hub->graph, "query prompt", *query ? "\"%s\"" : "none%s", query);
}

static bool folder_normalizes(hub_importer *hub)
{
    const json_value *setting = json_member(hub->config, "normalize");

    if (hub->rules != RULES_MODEL2VEC)
        return hub->module_normalizes ||
               (hub->rules != RULES_STATIC_MODULE && !hub->modules->count);
    if (json_is_set(setting) && setting->kind != JSON_BOOL && !hub->overrides->normalize)
        HUB_INVALID(hub, "normalize, from config.json, is not true or false; see --normalize");
    return json_flag(setting, false);
}

static void choose_ending(hub_importer *hub, const json_value *settings)
{
    bool normalizes = decide(hub->overrides->normalize, folder_normalizes(hub));
    int64_t kept = hub->overrides->dimensions;

    if (kept > hub->full_width)
        HUB_MISUSED(hub, "cannot keep %lld dimensions of %u", (long long)kept,
                    (unsigned)hub->full_width);
    if (!kept && !json_integer(json_member(settings, "truncate_dim"), 1, hub->full_width, &kept))
        kept = hub->full_width;
    hub->record->dimensions = (uint32_t)kept;
    hub->record->flags |= normalizes ? EMBEDDER_NORMALIZES : 0;
    GRAPH_CHOICE(hub->graph, "dimensions", "%u", (unsigned)kept);
    GRAPH_CHOICE(hub->graph, "normalized", "%s", normalizes ? "yes" : "no");
}

/* A network's own look-up checks its ids. */
static void check_table_size(hub_importer *hub)
{
    graph_value *const *tables = hub->embedder->tables;
    graph_value *mapping = tables[EMBEDDER_MAPPING];
    const graph_value *lists[] = {mapping ? mapping : tables[EMBEDDER_ROWS],
                                  tables[EMBEDDER_WEIGHTS]};
    const int32_t *rows = mapping ? graph_data(hub->graph, mapping) : NULL;

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i] && lists[i]->shape.dims[0] < hub->baked.id_count)
            HUB_INVALID(hub, "the tokenizer has %u ids, but the table only %lld",
                        (unsigned)hub->baked.id_count, (long long)lists[i]->shape.dims[0]);
    for (int64_t id = 0; rows && id < mapping->shape.dims[0]; id++)
        if (rows[id] < 0 || rows[id] >= tables[EMBEDDER_ROWS]->shape.dims[0])
            HUB_INVALID(hub, "\"mapping\" gives id %lld the row %d, which the table does not have",
                        (long long)id, (int)rows[id]);
}

void hub_choose_recipe(hub_importer *hub)
{
    const json_value *settings = hub_settings(hub, "", "config_sentence_transformers.json");

    check_table_size(hub);
    choose_tokens(hub);
    choose_limit(hub);
    choose_prompts(hub, settings);
    choose_ending(hub, settings);
}
