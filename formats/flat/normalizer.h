/* Running a tokenizer's normalizers. The runtime does it to texts, and the converter to the added
 * tokens that are sought in normalized text. */
#ifndef INGOT_NORMALIZER_H
#define INGOT_NORMALIZER_H

#include "formats/flat/tokenizer_tables.h"

typedef struct {
    text_span text;
    bool is_first; /* it starts with what the whole text started with */
} text_part;

/* Also repairs broken UTF-8. The result lies where the text did, or in `room`. False if that is too
 * short. */
bool normalize_text(const flat_tokenizer *tokenizer, text_part *part, uint8_t *room, size_t bytes);

#endif
