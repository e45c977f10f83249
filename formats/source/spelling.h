/* What a mistyped name was meant to be. */
#ifndef INGOT_SOURCE_SPELLING_H
#define INGOT_SOURCE_SPELLING_H

#include "formats/base/report.h"

/* Set `typed`, and zero the rest. */
typedef struct {
    const char *typed;
    const char *best; /* NULL until a name is close enough */
    size_t best_length;
    size_t distance;
} spelling_guess;

/* The name needs no NUL, and must last as long as the guess. Of equally close ones the first wins.
 */
void spelling_offer(spelling_guess *guess, const char *name, size_t length);

/* Appends `; did you mean "NAME"?` to the message. False if there is no guess. */
bool spelling_suggest(const spelling_guess *guess, ingot_error *error);

#endif
