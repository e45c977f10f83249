#include "formats/source/spelling.h"

#include <string.h>

enum { LONGEST_NAME = 200, SHORTEST_PREFIX = 3 };

static int lowered(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* The letters to add, drop, replace or swap with a neighbour, whatever their case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t rows[3][LONGEST_NAME + 1] = {{0}};

    for (size_t i = 0; i <= a_length; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3];
        const uint8_t *second_above = rows[(i + 1) % 3];

        for (size_t j = 0; j <= b_length; j++) {
            size_t cost = i + j;
            if (i && j) {
                cost = size_min(above[j], row[j - 1]) + 1;
                cost =
                    size_min(cost, above[j - 1] + (size_t)(lowered(a[i - 1]) != lowered(b[j - 1])));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost = size_min(cost, second_above[j - 2] + 1u);
            row[j] = (uint8_t)cost;
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_offer(spelling_guess *guess, const char *name, size_t length)
{
    size_t typed_length = strlen(guess->typed);
    size_t shorter = size_min(typed_length, length);

    if (typed_length > LONGEST_NAME || length > LONGEST_NAME)
        return;

    size_t distance = edit_distance(guess->typed, typed_length, name, length);
    bool is_close = distance < shorter && distance <= (typed_length + 2) / 3;
    bool shares_start = shorter >= SHORTEST_PREFIX && memcmp(guess->typed, name, shorter) == 0;
    if ((is_close || shares_start) && (!guess->best || distance < guess->distance))
        *guess = (spelling_guess){guess->typed, name, length, distance};
}

bool spelling_suggest(const spelling_guess *guess, ingot_error *error)
{
    if (guess->best)
        report_append(error, "; did you mean \"%.*s\"?", (int)guess->best_length, guess->best);
    return guess->best != NULL;
}
