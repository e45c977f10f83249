/* Finding added tokens in a text: the leftmost first, and there the longest. */
#ifndef INGOT_ADDED_TOKENS_H
#define INGOT_ADDED_TOKENS_H

#include "runtime/text/encoding.h"

/* The fields after `horizon` start as zeros. */
typedef struct {
    int trie; /* TOKENIZER_RAW_TRIE or TOKENIZER_NORMALIZED_TRIE */
    text_part whole;
    size_t horizon; /* no token is sought that starts here or later */
    size_t searched;
    size_t taken; /* the end of the last token, with the spaces that it strips */
    size_t spaces_end;
} added_search;

/* The next token's id, and the text between the last and it. Where there is none, the result is
 * NO_TOKEN, and the text reaches to the horizon. */
uint32_t next_added_token(const text_encoding *encoding, added_search *search, text_part *before);

#endif
