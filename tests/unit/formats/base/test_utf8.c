#include <string.h>

#include "formats/base/utf8.h"
#include "tests/unit/support/process.h"

TEST(every_code_point_comes_back_from_its_bytes)
{
    uint8_t bytes[UTF8_MOST_BYTES];

    ck_assert_uint_eq(utf8_encode(0x20AC, bytes), 3);
    ck_assert_mem_eq(bytes, "\xE2\x82\xAC", 3);
    for (uint32_t point = 0, read = 0; point <= LAST_CODE_POINT; point++) {
        size_t length = utf8_encode(point, bytes);
        REQUIRE(is_surrogate(point) ||
                (utf8_decode(bytes, length, &read) == length && read == point));
    }
}

/* The examples of the Unicode standard, section 3.9; '?' is a replacement. */
static const char *const broken[][2] = {
    {"\xC0\xAF\xE0\x80\xBF\xF0\x81\x82\x41", "????????A"},
    {"\xED\xA0\x80\xED\xBF\xBF\xED\xAF\x41", "????????A"},
    {"\xF4\x91\x92\x93\xFF\x41\x80\xBF\x42", "?????A??B"},
    {"\xE1\x80\xE2\xF0\x91\x92\xF1\xBF\x41", "????A"},
    {"A\xF0\x9F\x98", "A?"},
};

LOOP_TEST(each_longest_broken_start_is_one_replacement, COUNT_OF(broken))
{
    const char *text = broken[_i][0];
    char read[16] = "";
    uint32_t point = 0;

    for (size_t count = 0; *text; count++) {
        text += utf8_decode((const uint8_t *)text, strlen(text), &point);
        read[count] = (char)(point == REPLACEMENT_CHARACTER ? '?' : point);
    }
    ck_assert_str_eq(read, broken[_i][1]);
}
