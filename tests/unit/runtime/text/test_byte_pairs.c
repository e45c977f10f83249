#include "tests/unit/formats/hub/tokenizer/tokenizers.h"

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

static const char *start_of(const flat_tokenizer *tokenizer, const char *word, size_t limit)
{
    static uint64_t scratch[1024];
    tokenizer_request request = request_for(word);
    token_list tokens;

    request.limit = limit;
    request.scratch = scratch;
    request.scratch_bytes = sizeof scratch;
    ck_assert(tokenizer_encode(tokenizer, &request, &tokens) && tokens.was_cut);
    return show_ids(tokens);
}

TEST(under_a_limit_a_huge_word_takes_little_memory)
{
    const flat_tokenizer *tokenizer = pairs_with("", "`a bc`, `b c`, `a b`, `a a`");

    ck_assert_str_eq(start_of(tokenizer, repeated("a", 100001), 3), "7 7 7");
    ck_assert_str_eq(start_of(tokenizer, repeated("aabcab", 20000), 5), "1 6 4 1 6");
}

/* Each pair of neighbouring letters merges before the pair on its left. So the last letter of the
 * run decides how the first is paired, however far away it is. */
LOOP_TEST(the_start_of_a_huge_word_may_depend_on_what_comes_much_later, 24)
{
    const char *tokens = "", *merges = "", *run = "";
    int letters = 3 + _i;

    for (int c = 'a'; c <= 'z'; c++)
        tokens = test_format("%s%c ", tokens, c);
    for (int c = 'a'; c < 'z'; c++) {
        tokens = test_format("%s%c%c ", tokens, c, c + 1);
        merges = test_format("`%c %c`%s%s", c, c + 1, *merges ? "," : "", merges);
    }
    for (int i = 0; i < letters; i++)
        run = test_format("%s%c", run, 'a' + i);

    const flat_tokenizer *tokenizer =
        tokenizer_with("", test_format("{`merges`: [%s], `vocab`: {%s}}", merges,
                                       numbered_tokens(test_format("%s-", tokens))));
    ck_assert_str_eq(start_of(tokenizer, test_format("%s%s", run, repeated("-", 9000)), 1),
                     letters % 2 ? "0" : "26");
}
