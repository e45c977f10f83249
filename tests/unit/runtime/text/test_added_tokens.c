#include "tests/unit/formats/hub/tokenizer/tokenizers.h"

static const struct {
    const char *tokens;
    const char *text;
    const char *spelling;
} cases[] = {
    {"{`content`: `[MASK]`, `special`: true}", "A[MASK]B[mask]", "a<256>b[mask]"},
    {"{`content`: `New York`, `normalized`: true}", "NEW YORK new york", "<256> <256>"},
    {"{`content`: `bcd`}, {`content`: `ab`}, {`content`: `abc`}", "abcd abd", "<258>d <257>d"},
    {"{`content`: `ab`}, {`content`: `bc`, `normalized`: false}", "abc", "a<257>"},
    {"{`content`: `x`, `lstrip`: true}", "a \u3000x b", "a<256> b"},
    {"{`content`: `x`, `rstrip`: true}", "a x \u3000b", "a <256>b"},
    {"{`content`: `x`, `lstrip`: true, `rstrip`: true}", " x  x ", "<256><256>"},
    {"{`content`: `x`, `single_word`: true}", "x éx x_ (x) x", "<256> éx x_ (<256>) <256>"},
    {"{`content`: `X`}, {`content`: `x`, `special`: true, `normalized`: true}", "X", "<257>"},
    {"{`content`: ``}, {`content`: `x`}, {`content`: `y`}, {`content`: `x`}", "xy", "<256><257>"},
    {"{`id`: 999, `content`: `<0x41>`, `special`: true}", "<0x41>", "A"},
};

LOOP_TEST(added_tokens_are_found_as_their_options_say, COUNT_OF(cases))
{
    const char *members =
        test_format("`normalizer`: {`type`: `Lowercase`}, `added_tokens`: [%s],", cases[_i].tokens);

    ck_assert_str_eq(spelling_of(tokenizer_with(members, spelling_model()), cases[_i].text),
                     cases[_i].spelling);
}
