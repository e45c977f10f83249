/* Finding added tokens in a text. */
#include "runtime/text/encoding.h"

static bool touches_word(point_table classes, text_span text, size_t start, size_t end)
{
    size_t previous = start ? last_point_start(span_between(text, 0, start)) : 0;

    return (start && next_wide_value(classes, text, &previous) & CLASS_WORD) ||
           (end < text.size && next_wide_value(classes, text, &end) & CLASS_WORD);
}

/* Leaves the token between *start and `searched`. */
static const flat_added_token *find_added_token(const text_encoding *encoding, added_search *search,
                                                size_t *start)
{
    const flat_tokenizer *tokenizer = encoding->tokenizer;
    byte_trie trie = table_trie(tokenizer, tokenizer->tables[search->trie]);
    text_span text = search->whole.text;

    for (size_t at = search->searched; trie.count && at < search->horizon; at++) {
        trie_match match = trie_longest(trie, TRIE_ROOT, span_from(text, at));

        if (!match.size)
            continue;

        const flat_added_token *token =
            table_element(tokenizer, TOKENIZER_ADDED, match.value, sizeof *token);
        *start = at;
        search->searched = at + match.size;
        if (token && !(token->flags & ADDED_SINGLE_WORD &&
                       touches_word(encoding->classes, text, at, search->searched)))
            return token;
        at = search->searched - 1;
    }
    return NULL;
}

uint32_t next_added_token(const text_encoding *encoding, added_search *search, text_part *before)
{
    size_t start = 0;
    const flat_added_token *token = find_added_token(encoding, search, &start);
    size_t end = size_max(token ? start : search->horizon, search->taken);

    *before = part_between(search->whole, search->taken, end);
    if (!token)
        return NO_TOKEN;
    if (token->flags & ADDED_STRIPS_LEFT)
        before->text.size = skip_classes_back(encoding->classes, before->text, CLASS_SPACE);
    search->taken = search->searched;
    if (token->flags & ADDED_STRIPS_RIGHT) {
        /* Stripped spaces may hold tokens themselves, and are not read again for each. */
        search->spaces_end = skip_classes(encoding->classes, search->whole.text,
                                          size_max(search->taken, search->spaces_end), CLASS_SPACE);
        search->taken = search->spaces_end;
    }
    return token->id;
}
