/* What `transformers` 4.57 changes in a tokenizer.json as it loads it, by the tokenizer's class and
 * by tokenizer_config.json, special_tokens_map.json and added_tokens.json. */
#include <stdlib.h>
#include <string.h>

#include "formats/hub/embedder/importer.h"
#include "formats/source/known_keys.h"

const char known_tokenizer_keys[] =
    /* Obeyed, here or in the recipe. */
    "tokenizer_class do_lower_case strip_accents tokenize_chinese_chars add_prefix_space *_token "
    "additional_special_tokens extra_special_tokens added_tokens_decoder split_special_tokens "
    "model_max_length max_len truncation_side "
    /* For making a tokenizer.json, or for doing without one. */
    "do_basic_tokenize never_split keep_accents remove_space split_by_punct vocab_type legacy "
    "sp_model_kwargs extra_ids from_slow=false fix_mistral_regex=false "
    /* For decoding, offsets, padding and chat, or left behind by some call. */
    "clean_up_tokenization_spaces spaces_between_special_tokens errors trim_offsets padding "
    "padding_side pad_to_multiple_of pad_token_type_id model_input_names chat_template "
    "use_default_system_prompt max_length stride truncation truncation_strategy "
    "model_specific_special_tokens= "
    /* Arguments that no class reads, and that are saved all the same. */
    "clean_text handle_chinese_chars lowercase do_lowercase wordpieces_prefix max_seq_length "
    "return_tensors return_token_type_ids force_download "
    /* Where it came from. */
    "name_or_path *_file processor_class backend use_fast is_local local_files_only cache_dir "
    "revision trust_remote_code verbose init_inputs=";

/* ---- Classes --------------------------------------------------------------------------------- */

enum {
    MAKES_TEMPLATE = 1,     /* from add_bos_token and add_eos_token */
    REMAKES_FOR_PREFIX = 2, /* add_prefix_space has it make the tokenizer anew, from another file */
};

typedef struct {
    const char *names;       /* less "Tokenizer" and "Fast" */
    const char *model_types; /* that have it unless a class is named */
    const char *switches;    /* the settings that it forces on a BertNormalizer */
    const char *defaults;    /* JSON */
    unsigned traits;
} tokenizer_class;

#define BERT_SWITCHES "do_lower_case strip_accents tokenize_chinese_chars"
#define UNCASED "\"do_lower_case\":true, \"strip_accents\":null, "
#define SENTENCE_MARKS "\"bos_token\":\"<s>\", \"eos_token\":\"</s>\", "
#define PAD_AND_MASK \
    "\"pad_token\":\"<pad>\", \"mask_token\":{\"content\":\"<mask>\", \"lstrip\":true}"

static const tokenizer_class classes[] = {
    {"PreTrained TokenizersBackend Albert BigBird Bloom Deberta DebertaV2 GPT2 Qwen2 RemBert XLNet",
     "", "", "{}", 0},
    {"T5 MT5", "t5 mt5", "", "{}", REMAKES_FOR_PREFIX},
    {"Bert ConvBert DistilBert Electra LayoutLM MobileBert SqueezeBert DPRContextEncoder "
     "DPRQuestionEncoder",
     "bert convbert distilbert electra layoutlm mobilebert squeezebert dpr ernie megatron-bert",
     BERT_SWITCHES,
     "{" UNCASED
     "\"tokenize_chinese_chars\":true, \"unk_token\":\"[UNK]\", \"sep_token\":\"[SEP]\","
     "\"pad_token\":\"[PAD]\", \"cls_token\":\"[CLS]\", \"mask_token\":\"[MASK]\"}",
     0},
    {"MPNet", "mpnet", "do_lower_case strip_accents",
     "{" UNCASED SENTENCE_MARKS "\"unk_token\":\"[UNK]\", " PAD_AND_MASK "}", 0},
    {"Bart Camembert Longformer Roberta XLMRoberta",
     "bart camembert longformer roberta xlm-roberta", "",
     "{" SENTENCE_MARKS "\"unk_token\":\"<unk>\", " PAD_AND_MASK "}", 0},
    {"Llama", "llama mistral", "", "{" SENTENCE_MARKS "\"add_bos_token\":true}",
     MAKES_TEMPLATE | REMAKES_FOR_PREFIX},
    {"Gemma", "gemma gemma2 gemma3_text", "",
     "{\"bos_token\":\"<bos>\", \"eos_token\":\"<eos>\", \"add_bos_token\":true}", MAKES_TEMPLATE},
    {"GPTNeoX", "gpt_neox", "",
     "{\"bos_token\":\"<|endoftext|>\", \"eos_token\":\"<|endoftext|>\"}", MAKES_TEMPLATE},
};

/* Where no class is known, the settings are taken at their word. */
static const tokenizer_class unknown_class = {"", "", BERT_SWITCHES, "{}", 0};

static json_text without_suffix(json_text text, const char *suffix)
{
    size_t size = strlen(suffix);

    if (text.size > size && memcmp(text.data + text.size - size, suffix, size) == 0)
        text.size -= size;
    return text;
}

/* Other classes have code of their own, such as a word splitter for Japanese. */
static const tokenizer_class *find_class(hub_importer *hub)
{
    const json_value *named = json_member(hub->tokenizer_config, "tokenizer_class");
    json_text model_type = json_member(hub->config, "model_type")->text;

    named = json_is_set(named) ? named : json_member(hub->config, "tokenizer_class");

    json_text name = without_suffix(without_suffix(named->text, "Fast"), "Tokenizer");
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (json_is_set(named) ? is_listed(classes[i].names, name)
                               : is_listed(classes[i].model_types, model_type))
            return &classes[i];
    if (json_is_set(named) && !hub->overrides->tokenizer)
        HUB_UNSUPPORTED(hub,
                        "tokenizer_class \"%.*s\" is not supported; if a tokenizer.json does all "
                        "that it does, name that with --tokenizer",
                        JSON_SHOW(named->text));
    return &unknown_class;
}

/* ---- Putting JSON together ------------------------------------------------------------------- */

typedef struct {
    model_graph *graph;
    json_value whole;
    json_value *last;
} json_builder;

/* Appends a copy, which has the key that the value had. */
static void append_value(json_builder *builder, const json_value *value)
{
    json_value *copy = graph_allocate(builder->graph, 1, sizeof *copy);

    if (!copy)
        return;
    *copy = *value;
    copy->next = NULL;
    *(builder->last ? &builder->last->next : &builder->whole.first) = copy;
    builder->last = copy;
    builder->whole.count++;
}

static void append_members(json_builder *builder, const json_value *container)
{
    for (const json_value *member = container->first; member; member = member->next)
        append_value(builder, member);
}

static json_value keyed(const char *key, json_value value)
{
    value.key = (json_text){key, strlen(key)};
    return value;
}

static const json_value *finished(const json_builder *builder)
{
    json_value *whole = graph_allocate(builder->graph, 1, sizeof *whole);

    return whole ? memcpy(whole, &builder->whole, sizeof *whole)
                 : graph_read_json(builder->graph, NULL);
}

/* ---- Added tokens ---------------------------------------------------------------------------- */

static const json_value *content_of(const json_value *token)
{
    return token->kind == JSON_OBJECT ? json_member(token, "content") : token;
}

/* A token is its text alone, or an object as in tokenizer.json. */
static void append_token(json_builder *list, const json_value *token, bool is_special)
{
    json_builder object = {list->graph, {.kind = JSON_OBJECT}, NULL};
    json_value content = keyed("content", *content_of(token));
    json_value special = keyed("special", (json_value){.kind = JSON_BOOL, .number = is_special});

    if (!json_is_set(token))
        return;
    append_members(&object, token);
    append_value(&object, &content);
    append_value(&object, &special);
    append_value(list, &object.whole);
}

static const json_value *special_tokens(hub_importer *hub, const json_value *settings)
{
    static const char *const roles[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                        "pad_token", "cls_token", "mask_token"};
    json_builder list = {hub->graph, {.kind = JSON_ARRAY}, NULL};

    for (size_t i = 0; i < COUNT_OF(roles); i++)
        append_token(&list, json_member(settings, roles[i]), true);
    for (const json_value *group = settings->first; group; group = group->next)
        if (is_listed("additional_special_tokens extra_special_tokens", group->key))
            for (const json_value *token = group->first; token; token = token->next)
                append_token(&list, token, true);
    return finished(&list);
}

static bool is_among(const json_value *tokens, const char *text)
{
    const json_value *token = tokens->first;

    while (token && !json_is(content_of(token), text))
        token = token->next;
    return token != NULL;
}

typedef struct {
    int64_t id;
    const json_value *entry;
} numbered_entry;

static int compare_ids(const void *left, const void *right)
{
    int64_t a = ((const numbered_entry *)left)->id;
    int64_t b = ((const numbered_entry *)right)->id;

    return (a > b) - (a < b);
}

/* added_tokens_decoder leads from ids to tokens, and added_tokens.json from texts to ids. */
static int64_t id_of(hub_importer *hub, const json_value *entry)
{
    const char *key = graph_text(hub->graph, entry->key.data, entry->key.size);
    char *end = NULL;
    int64_t id = strtoll(key, &end, 10);

    if (entry->kind == JSON_OBJECT ? end == key || *end : !json_integer(entry, 0, INT32_MAX, &id))
        HUB_INVALID(hub, "\"%s\", in added_tokens_decoder or added_tokens.json, has no valid id",
                    key);
    return id;
}

/* The ids give only the order, in which new tokens then take the next free ones. */
static const json_value *numbered_tokens(hub_importer *hub, const json_value *table,
                                         const json_value *specials)
{
    numbered_entry *entries = graph_allocate(hub->graph, table->count, sizeof *entries);
    json_builder list = {hub->graph, {.kind = JSON_ARRAY}, NULL};
    size_t count = 0;

    for (const json_value *entry = table->first; entries && entry; entry = entry->next)
        entries[count++] = (numbered_entry){id_of(hub, entry), entry};
    if (count)
        qsort(entries, count, sizeof *entries, compare_ids);
    for (size_t i = 0; i < count; i++) {
        json_text key = entries[i].entry->key;

        if (entries[i].entry->kind == JSON_OBJECT)
            append_value(&list, entries[i].entry);
        else
            append_token(&list, &(json_value){.kind = JSON_STRING, .text = key},
                         is_among(specials, graph_text(hub->graph, key.data, key.size)));
    }
    return finished(&list);
}

/* ---- All of it ------------------------------------------------------------------------------- */

static const json_value *token_table(const hub_importer *hub)
{
    return json_member(hub->tokenizer_config, "added_tokens_decoder");
}

/* Of members with one key, the last counts. */
static const json_value *merged_settings(hub_importer *hub, const tokenizer_class *kind)
{
    member_bytes defaults = {kind->defaults, strlen(kind->defaults)};
    json_builder all = {hub->graph, {.kind = JSON_OBJECT}, NULL};

    append_members(&all, graph_parse_json(hub->graph, "the defaults", defaults));
    append_members(&all, hub->tokenizer_config);
    if (!json_is_set(token_table(hub))) {
        const json_value *map = hub_settings(hub, hub->home, "special_tokens_map.json");

        refuse_unknown_keys(hub->graph, "special_tokens_map.json", map,
                            "*_token additional_special_tokens extra_special_tokens");
        append_members(&all, map);
    }
    append_members(&all, hub_tokenizer_arguments(hub));
    return finished(&all);
}

static bool part_is(const hub_importer *hub, const char *part, const char *type)
{
    return json_is(json_member(json_member(hub->tokenizer, part), "type"), type);
}

/* The settings that reach a component. None reaches the members of a Sequence. */
static const json_value *forced_switches(hub_importer *hub, const tokenizer_class *kind)
{
    json_builder switches = {hub->graph, {.kind = JSON_OBJECT}, NULL};
    json_value no_space = keyed("add_prefix_space", (json_value){.kind = JSON_BOOL});
    bool is_bert = part_is(hub, "normalizer", "BertNormalizer");
    bool is_byte_level = part_is(hub, "pre_tokenizer", "ByteLevel");

    if (is_byte_level)
        append_value(&switches, &no_space);
    for (const json_value *each = hub->tokenizer_settings->first; each; each = each->next)
        if ((is_bert && is_listed(kind->switches, each->key)) ||
            (is_byte_level && json_text_is(each->key, "add_prefix_space")))
            append_value(&switches, each);
    return finished(&switches);
}

static bool is_switched_on(hub_importer *hub, const char *key)
{
    const json_value *value = json_member(hub->tokenizer_settings, key);

    if (json_is_set(value) && value->kind != JSON_BOOL)
        HUB_INVALID(hub, "tokenizer_config.json: %s must be true or false", key);
    return json_flag(value, false);
}

static const json_value *mark_if(hub_importer *hub, const char *key, const char *role)
{
    const json_value *token = content_of(json_member(hub->tokenizer_settings, role));

    if (!is_switched_on(hub, key))
        return NULL;
    if (token->kind != JSON_STRING)
        HUB_INVALID(hub, "tokenizer_config.json: %s needs a %s", key, role);
    return token;
}

const json_value *hub_tokenizer_arguments(const hub_importer *hub)
{
    const json_value *older = json_member(hub->sentence_config, "tokenizer_args");

    return json_is_set(older) ? older : json_member(hub->sentence_config, "processor_kwargs");
}

void hub_amend_tokenizer(hub_importer *hub, tokenizer_source *source)
{
    hub->tokenizer_config = hub_settings(hub, hub->home, "tokenizer_config.json");

    const tokenizer_class *kind = find_class(hub);
    refuse_unknown_keys(hub->graph, "tokenizer_config.json", hub->tokenizer_config,
                        known_tokenizer_keys);
    hub->tokenizer_settings = merged_settings(hub, kind);
    if (kind->traits & REMAKES_FOR_PREFIX && !hub->overrides->tokenizer &&
        !json_flag(json_member(hub->tokenizer_settings, "add_prefix_space"), true))
        HUB_UNSUPPORTED(hub,
                        "tokenizer_config.json: add_prefix_space cannot be false for this class; "
                        "if the tokenizer.json adds no space, name it with --tokenizer");
    source->settings = forced_switches(hub, kind);
    source->stated_settings = hub->tokenizer_config;
    source->lowercases_first = json_flag(json_member(hub->sentence_config, "do_lower_case"), false);
    source->splits_special = is_switched_on(hub, "split_special_tokens");
    source->special_tokens = special_tokens(hub, hub->tokenizer_settings);
    source->replaces_tokens = json_is_set(token_table(hub));
    source->more_tokens =
        numbered_tokens(hub,
                        source->replaces_tokens ? token_table(hub)
                                                : hub_settings(hub, hub->home, "added_tokens.json"),
                        source->special_tokens);
    source->replaces_template = kind->traits & MAKES_TEMPLATE;
    if (source->replaces_template) {
        source->opening = mark_if(hub, "add_bos_token", "bos_token");
        source->closing = mark_if(hub, "add_eos_token", "eos_token");
    }
}
