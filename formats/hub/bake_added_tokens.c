/* The added tokens of tokenizer.json. */
#include "formats/flat/normalizer.h"
#include "formats/hub/tokenizer_baker.h"

typedef struct {
    text_span text;
    bool is_special;
    bool is_normalized;
} added_source;

typedef struct {
    added_source *sources;
    flat_added_token *tokens;
    trie_key *keys; /* room for one for each */
    uint32_t count;
} added_list;

static void read_added_token(tokenizer_baker *baker, const json_value *token, added_list *list)
{
    added_source *source = &list->sources[list->count];
    uint32_t flags = 0;

    source->text = expect_text(baker, json_member(token, "content"), "an added token's content");
    source->is_special = expect_flag(baker, token, "special", false);
    source->is_normalized = expect_flag(baker, token, "normalized", !source->is_special);
    flags |= expect_flag(baker, token, "lstrip", false) ? ADDED_STRIPS_LEFT : 0;
    flags |= expect_flag(baker, token, "rstrip", false) ? ADDED_STRIPS_RIGHT : 0;
    flags |= expect_flag(baker, token, "single_word", false) ? ADDED_SINGLE_WORD : 0;
    baker->classes |= flags & ADDED_SINGLE_WORD ? CLASS_WORD : 0;
    baker->classes |= flags & (ADDED_STRIPS_LEFT | ADDED_STRIPS_RIGHT) ? CLASS_SPACE : 0;
    list->tokens[list->count] = (flat_added_token){FLAT_ABSENT, flags};
    list->count += source->text.size != 0;
}

/* Like `tokenizers`, this ignores the ids in the file. A token has its id in the vocabulary, or
 * else the next one. Of tokens with one text, the last has the say. */
static void number_added_tokens(tokenizer_baker *baker, added_list *list)
{
    uint32_t next_id = baker->vocabulary_size;
    size_t count = list->count;

    for (uint32_t i = 0; i < list->count; i++)
        list->keys[i] = (trie_key){.text = list->sources[i].text, .value = i};

    byte_trie last_with_text = build_trie(baker, list->keys, &count);
    for (uint32_t i = 0; i < list->count && baker_is_ok(baker); i++) {
        text_span text = list->sources[i].text;
        flat_added_token *token = &list->tokens[trie_find(last_with_text, text)];

        if (token->id == FLAT_ABSENT)
            token->id = trie_find(baker->vocabulary, text);
        if (token->id == FLAT_ABSENT)
            note_token(baker, text, token->id = next_id++);
    }
    for (size_t i = 0; i < count; i++)
        list->keys[i].value = list->tokens[list->keys[i].value].id;
    baker->added_ids = build_trie(baker, list->keys, &count);
}

static text_span normalized_token(tokenizer_baker *baker, text_span text)
{
    uint8_t room[8 * MOST_TOKEN_BYTES];
    text_part part = {.text = text};

    if (baker_is_ok(baker) && !normalize_text(tables_so_far(baker), &part, room, sizeof room))
        BAKER_FAIL(baker, INGOT_UNSUPPORTED, "normalizing makes the added token \"%.*s\" too long",
                   SPAN_SHOW(text));

    const char *copy = graph_text(baker->graph, part.text.data, part.text.size);
    return (text_span){(const uint8_t *)copy, baker_is_ok(baker) ? part.text.size : 0};
}

/* Where two tokens normalize alike, a special one wins, and then the first; so those come last. */
static flat_table add_search_trie(tokenizer_baker *baker, const added_list *list, bool normalized)
{
    size_t count = 0;
    size_t longest = 0;

    for (int special = 0; special < 2; special++) {
        for (uint32_t i = list->count; i--;) {
            const added_source *source = &list->sources[i];

            if (list->tokens[i].id == FLAT_ABSENT || source->is_special != special ||
                source->is_normalized != normalized)
                continue;

            text_span text = normalized ? normalized_token(baker, source->text) : source->text;
            list->keys[count++] = (trie_key){.text = text, .value = i};
            longest = size_max(longest, text.size);
        }
    }
    baker->header.lookahead += normalized ? (uint32_t)longest : 0;
    return add_trie(baker, build_trie(baker, list->keys, &count));
}

void bake_added_tokens(tokenizer_baker *baker, const json_value *tokens)
{
    flat_table *tables = baker->header.tables;
    added_list list = {0};

    if (json_is_set(tokens) && tokens->kind != JSON_ARRAY)
        BAKER_FAIL(baker, INGOT_BAD_MODEL, "added_tokens must be a list");
    list.sources = graph_allocate(baker->graph, tokens->count, sizeof *list.sources);
    list.tokens = graph_allocate(baker->graph, tokens->count, sizeof *list.tokens);
    list.keys = graph_allocate(baker->graph, tokens->count, sizeof *list.keys);
    if (!baker_is_ok(baker))
        return;
    for (const json_value *token = tokens->first; token; token = token->next)
        read_added_token(baker, token, &list);
    number_added_tokens(baker, &list);
    /* These were the last to ask for classes, and normalizing them needs the table. */
    tables[TOKENIZER_CLASSES] = add_class_table(baker);
    tables[TOKENIZER_ADDED] = add_table(baker, list.tokens, list.count * sizeof *list.tokens);
    tables[TOKENIZER_RAW_TRIE] = add_search_trie(baker, &list, false);
    tables[TOKENIZER_NORMALIZED_TRIE] = add_search_trie(baker, &list, true);
}
