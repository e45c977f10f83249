#include "tests/unit/formats/hub/tokenizers.h"

static const flat_tokenizer *pairs_with(const char *options, const char *merges)
{
    return tokenizer_with("", test_format("{%s `merges`: [%s], `vocab`: {%s}}", options, merges,
                                          numbered_tokens("? a b c ab bc abc aa <0x78>")));
}

TEST(the_lowest_rank_merges_first)
{
    ck_assert_str_eq(encoding_of(pairs_with("", "`a b`, `b c`"), "abc"), "4 3");
    ck_assert_str_eq(encoding_of(pairs_with("", "[`b`, `c`], [`a`, `b`]"), "abc"), "1 5");
    ck_assert_str_eq(encoding_of(pairs_with("", "`a bc`, `b c`, `a b`"), "abcab"), "6 4");
}

TEST(of_equal_pairs_the_leftmost_merges_first)
{
    ck_assert_str_eq(encoding_of(pairs_with("", "`a a`"), "aaaaa"), "7 7 1");
}

TEST(ignoring_merges_takes_a_whole_word_that_is_a_token)
{
    const flat_tokenizer *tokenizer = pairs_with("`ignore_merges`: true,", "`a b`");

    ck_assert_str_eq(encoding_of(tokenizer, "abc"), "6");
    ck_assert_str_eq(encoding_of(tokenizer, "abcc"), "4 3 3");
}

TEST(what_is_unknown_is_left_out_named_fused_or_spelled_in_bytes)
{
    ck_assert_str_eq(encoding_of(pairs_with("", "`a b`"), "axyb"), "4");
    ck_assert_str_eq(encoding_of(pairs_with("`unk_token`: `?`,", "`a b`"), "axyb"), "1 0 0 2");
    ck_assert_str_eq(encoding_of(pairs_with("`unk_token`: `?`, `fuse_unk`: true,", ""), "axy"),
                     "1 0");
    ck_assert_str_eq(encoding_of(pairs_with("`unk_token`: `?`, `byte_fallback`: true,", ""), "axy"),
                     "1 8 0");
}
