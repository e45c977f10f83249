#include "tests/unit/formats/hub/tokenizer/tokenizers.h"

static const flat_tokenizer *unigram_with(const char *options, const char *tokens)
{
    return tokenizer_with("", test_format("{%s `vocab`: [[`<unk>`, 0], %s]}", options, tokens));
}

TEST(the_best_sum_wins_over_the_longest_token)
{
    const flat_tokenizer *tokenizer =
        unigram_with("`unk_id`: 0,", "[`a`, -1], [`bc`, -1], [`ab`, -1], [`c`, -2], [`abc`, -3]");

    ck_assert_str_eq(encoding_of(tokenizer, "abc"), "1 2");
}

TEST(of_equal_sums_the_one_with_the_longer_last_token_wins)
{
    ck_assert_str_eq(encoding_of(unigram_with("`unk_id`: 0,", "[`a`, -2], [`aa`, -3]"), "aaa"),
                     "1 2");
}

TEST(unknown_neighbours_are_one_token)
{
    ck_assert_str_eq(encoding_of(unigram_with("`unk_id`: 0,", "[`a`, -1]"), "xé山a<unk>ya"),
                     "0 1 0 1");
}

TEST(an_unknown_run_falls_back_on_bytes_only_if_all_have_tokens)
{
    const flat_tokenizer *tokenizer = unigram_with("`unk_id`: 0, `byte_fallback`: true,",
                                                   "[`a`, -1], [`<0xC3>`, -1], [`<0xA9>`, -1]");

    ck_assert_str_eq(encoding_of(tokenizer, "éaéxa"), "2 3 1 0 1");
}

TEST(with_no_unknown_token_what_is_unknown_is_left_out)
{
    ck_assert_str_eq(encoding_of(unigram_with("", "[`a`, -1]"), "axya"), "1 1");
}
