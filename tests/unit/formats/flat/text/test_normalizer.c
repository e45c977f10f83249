#include "tests/unit/formats/hub/tokenizer/tokenizers.h"

#define REPLACE(kind, pattern) "`Replace`, `pattern`: {`" kind "`: `" pattern "`}, `content`: `_`"

/* The normal forms are those of the Unicode standard's annex 15. */
static const struct {
    const char *normalizer;
    const char *text;
    const char *normalized;
} cases[] = {
    {"`BertNormalizer`", "Łódź Việt café", "łodz viet cafe"},
    {"`BertNormalizer`", "Ło\u0301dz\u0301 Vie\u0323\u0302t cafe\u0301", "łodz viet cafe"},
    {"`BertNormalizer`", "a\tb\u00A0c\u3000d\x7F\u200B\uFFFD\uE000\U0010FFFDe", "a b c de"},
    {"`BertNormalizer`", "a山\uF900b", "a 山  \u8C48 b"},
    {"`BertNormalizer`, `clean_text`: false, `handle_chinese_chars`: false", "a\t山", "a\t山"},
    {"`BertNormalizer`, `lowercase`: true, `strip_accents`: null", "Café", "cafe"},
    {"`BertNormalizer`, `lowercase`: true, `strip_accents`: true", "Café", "cafe"},
    {"`BertNormalizer`, `lowercase`: true, `strip_accents`: false", "Café", "café"},
    {"`BertNormalizer`, `lowercase`: false, `strip_accents`: null", "Café", "Café"},
    {"`BertNormalizer`, `lowercase`: false, `strip_accents`: true", "Café", "Cafe"},
    {"`BertNormalizer`, `lowercase`: false, `strip_accents`: false", "Café", "Café"},
    {"`Lowercase`", "AİΟΣ\u212A", "ai\u0307οσk"},
    {"`NFD`", "\u1E0B\u0323 \u212B 한가", "d\u0323\u0307 A\u030A \u1112\u1161\u11AB\u1100\u1161"},
    {"`NFC`", "\u1E0B\u0323 \u212B \u1112\u1161\u11AB \u0958",
     "\u1E0D\u0307 \u00C5 한 \u0915\u093C"},
    {"`NFC`", "a\u0305\u0301 a\u0316\u0301 \u0301a", "a\u0305\u0301 \u00E1\u0316 \u0301a"},
    {"`NFKD`", "ﬁ2⁵\u1E9B\u0323", "fi25s\u0323\u0307"},
    {"`NFKC`", "ﬁ2⁵\u1E9B\u0323", "fi25\u1E69"},
    {"`StripAccents`", "e\u0301\u00E9\u0915\u093E", "e\u00E9\u0915"},
    {"`Strip`, `strip_left`: true, `strip_right`: false", "\u3000 a b ", "a b "},
    {"`Strip`, `strip_left`: false, `strip_right`: true", " a b \u3000", " a b"},
    {"`Prepend`, `prepend`: `▁`", "a b", "▁a b"},
    {"`Prepend`, `prepend`: `▁`", "", ""},
    {REPLACE("String", "a."), "aa.a.ab a", "a__ab a"},
    {REPLACE("Regex", "a\\\\.\\\\n"), "a.\nab\n", "_ab\n"},
    {REPLACE("Regex", " {2,}"), "a b  c     d", "a b_c_d"},
    {REPLACE("Regex", "é{2}"), "ééééé", "__é"},
    {REPLACE("Regex", "\\\\s+"), " a\t\u3000\nb", "_a_b"},
    {"`Sequence`, `normalizers`: [{`type`: `NFD`}, {`type`: `Sequence`, `normalizers`: "
     "[{`type`: `StripAccents`}]}, {`type`: `Lowercase`}]",
     "É", "e"},
    /* The standard's own example of broken UTF-8, in its table 3-8. */
    {"`Sequence`, `normalizers`: []", "\x61\xF1\x80\x80\xE1\x80\xC2\x62\x80\x63\x80\xBF\x64",
     "a\uFFFD\uFFFD\uFFFDb\uFFFDc\uFFFD\uFFFDd"},
};

static const flat_tokenizer *normalizing(const char *normalizer)
{
    return tokenizer_with(test_format("`normalizer`: {`type`: %s},", normalizer), spelling_model());
}

LOOP_TEST(each_normalizer_does_as_defined, COUNT_OF(cases))
{
    ck_assert_str_eq(spelling_of(normalizing(cases[_i].normalizer), cases[_i].text),
                     cases[_i].normalized);
}

/* Four units of a Darts array: the root, one node at 0x63 ^ 'a' = 2, and its value at 2 ^ 1. The
 * one key is "a", and its text "XY". */
#define ONE_KEY_MAP "`Precompiled`, `precompiled_charsmap`: `EAAAAACMAQAAAAAAYQUAAAAAAIBYWQA=`"

TEST(a_character_map_replaces_a_short_cluster_whole_and_a_long_one_by_points)
{
    const flat_tokenizer *tokenizer = normalizing(ONE_KEY_MAP);

    ck_assert_str_eq(spelling_of(tokenizer, "bab"), "bXYb");
    ck_assert_str_eq(spelling_of(tokenizer, "a\u0301\u0301b"), "XYb");
    ck_assert_str_eq(spelling_of(tokenizer, "a\u0301\u20D7b"), "XY\u0301\u20D7b");
}
