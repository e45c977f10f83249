/* What baking a tokenizer needs to know of Unicode. */
#ifndef INGOT_TOKENIZER_UNICODE_H
#define INGOT_TOKENIZER_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNICODE_MOST_PARTS = 18 }; /* of a decomposition: U+FDFA has so many */

typedef struct {
    const char *category; /* "Lu", "Mn" and so on */
    uint16_t combining_class;
    uint16_t cluster; /* CLUSTER_ */
} point_facts;

/* In a build without utf8proc it is false, and the other answers are empty. */
bool unicode_is_available(void);

point_facts unicode_facts(uint32_t point);

/* The simple mapping, to one code point. */
uint32_t unicode_lowercase(uint32_t point);

/* Writes the full decomposition, which may be the point itself, and returns its length. */
size_t unicode_decompose(uint32_t point, bool for_compatibility, uint32_t *parts);

/* The one code point that these parts of a decomposition compose to, or 0. */
uint32_t unicode_compose(const uint32_t *parts, size_t count);

#endif
