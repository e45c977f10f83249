#include <string.h>

#include "formats/source/spelling.h"
#include "tests/unit/support/test.h"

static const char *const names[] = {"run", "info", "input_ids", "attention_mask", "x", "convert"};

static const struct {
    const char *typed;
    const char *meant;
} slips[] = {
    {"rnu", "run"},
    {"INFO", "info"},
    {"input_id", "input_ids"},
    {"input", "input_ids"},
    {"atention_maks", "attention_mask"},
    {"conv", "convert"},
    {"y", NULL},
    {"pixels", NULL},
    {"", NULL},
};

LOOP_TEST(the_closest_name_is_suggested_if_it_is_close, COUNT_OF(slips))
{
    spelling_guess guess = {.typed = slips[_i].typed};
    ingot_error error = {.message = "no"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        spelling_offer(&guess, names[i], strlen(names[i]));
    ck_assert(spelling_suggest(&guess, &error) == (slips[_i].meant != NULL));
    ck_assert_str_eq(error.message, slips[_i].meant
                                        ? test_format("no; did you mean \"%s\"?", slips[_i].meant)
                                        : "no");
}
