#include "formats/wire/flexbuffer.h"

#include <string.h>

#include "tests/unit/support/test.h"

/* {"a": -300, "b": 0.1, "c": "hi", "d": true, "e": [1]}, from the flatbuffers package. */
static const uint8_t sample[] = {
    97,  0,   98,  0,  99, 0, 2, 104, 105, 0,   100, 0,   101, 0,   1,   1,   4,   5,   18,  17,
    16,  11,  10,  0,  6,  0, 0, 0,   0,   0,   0,   0,   1,   0,   0,   0,   0,   0,   0,   0,
    5,   0,   0,   0,  0,  0, 0, 0,   212, 254, 255, 255, 255, 255, 255, 255, 154, 153, 153, 153,
    153, 153, 185, 63, 57, 0, 0, 0,   0,   0,   0,   0,   1,   0,   0,   0,   0,   0,   0,   0,
    65,  0,   0,   0,  0,  0, 0, 0,   7,   15,  20,  107, 40,  45,  39,  1};

TEST(numbers_and_texts_are_found_by_their_keys)
{
    flex_map map = flex_root(sample, sizeof sample);
    flex_entry text = flex_entry_at(map, 2);

    ck_assert_uint_eq(map.count, 5);
    ck_assert(flex_number(map, "a", 0) == -300 && flex_number(map, "b", 0) == 0.1);
    ck_assert(flex_number(map, "d", 0) == 1 && flex_number(map, "e", 7) == 7);
    ck_assert(text.kind == FLEX_TEXT && text.length == 2 && memcmp(text.text, "hi", 2) == 0);
}

TEST(no_damaged_byte_leads_outside_the_data)
{
    uint8_t bytes[sizeof sample];
    size_t strays = 0;

    for (size_t change = 0; change < 256 * sizeof bytes; change++) {
        memcpy(bytes, sample, sizeof bytes);
        bytes[change / 256] = (uint8_t)change;

        flex_map map = flex_root(bytes, sizeof bytes);
        for (size_t i = 0; i < map.count; i++) {
            flex_entry entry = flex_entry_at(map, i);
            strays += strlen(entry.key) >= sizeof bytes ||
                      (entry.text && (size_t)(entry.text - bytes) + entry.length > sizeof bytes);
        }
    }
    ck_assert_uint_eq(strays, 0);
    ck_assert_uint_eq(flex_root(NULL, 0).count, 0);
}
