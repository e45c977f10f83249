#include "tests/unit/formats/hub/tokenizer/tokenizers.h"

static const flat_tokenizer *bert_with(const char *tokens)
{
    return tokenizer_with("`normalizer`: {`type`: `BertNormalizer`}, "
                          "`pre_tokenizer`: {`type`: `BertPreTokenizer`},",
                          wordpiece_model(tokens));
}

TEST(the_longest_token_comes_first_and_is_never_taken_back)
{
    const flat_tokenizer *tokenizer = bert_with("[UNK] a ab ##c ##bcd ##cc");

    ck_assert_str_eq(encoding_of(tokenizer, "abccc ac"), "2 5 3 1 3");
    ck_assert_str_eq(encoding_of(tokenizer, "a abcd c a"), "1 0 0 1");
}

TEST(ideographs_and_punctuation_stand_alone_and_any_space_parts_words)
{
    const flat_tokenizer *tokenizer = bert_with("[UNK] ab 山 川 cd ¿ no ?");

    ck_assert_str_eq(encoding_of(tokenizer, "ab山川cd"), "1 2 3 4");
    ck_assert_str_eq(encoding_of(tokenizer, "¿no?"), "5 6 7");
    ck_assert_str_eq(encoding_of(tokenizer, "ab\u00A0cd\u3000no"), "1 4 6");
}

TEST(a_word_is_measured_in_letters_and_past_the_limit_is_unknown)
{
    const flat_tokenizer *tokenizer = bert_with("[UNK] я ##я");

    ck_assert_str_eq(encoding_of(tokenizer, repeated("я", 100)),
                     test_format("1%s", repeated(" 2", 99)));
    ck_assert_str_eq(encoding_of(tokenizer, repeated("я", 101)), "0");
}
