/* Numbers as people and spreadsheets write them. */
#ifndef INGOT_NUMERAL_H
#define INGOT_NUMERAL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *data;
    size_t size;
} text_piece;

/* A number as C reads it: no grouping, and a point. */
typedef struct {
    char text[400]; /* the largest double has 309 digits before its point */
} numeral;

/* Takes a sign, digits that may be grouped in threes, the decimal `mark`, which is '.' or ',', and
 * an exponent; or nan, inf, infinity, true or false in either case. False for anything else. */
bool parse_numeral(text_piece piece, char mark, numeral *result);

/* Whether it is one with either mark. */
bool is_numeral(text_piece piece);

/* Whether it is one of the words, which end with NULL, in either case. */
bool is_one_of(text_piece piece, const char *const *words);

/* Takes `word` off the front, if it is there. */
bool take_prefix(text_piece *piece, const char *word);

#endif
