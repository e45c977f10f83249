/* The expected values are those of the reference XXH64, through Python's xxhash. */
#include <string.h>

#include "formats/base/checksum.h"
#include "formats/base/shape.h"
#include "tests/unit/support/test.h"

static const struct {
    const char *text;
    uint64_t sum;
} texts[] = {{"", 0xef46db3751d8e999},
             {"a", 0xd24ec4f1a98c6e5b},
             {"abc", 0x44bc2cf5ad770999},
             {"Nobody inspects the spammish repetition", 0xfbcea83c8a378bf1}};

/* Of the first bytes of `pattern`. */
static const struct {
    size_t bytes;
    uint64_t sum;
} lengths[] = {{1, 0x1f25c8d0bc1f4bb6},   {3, 0x31d2363f52e564c9},  {4, 0x9bb64b7d66ee9fda},
               {7, 0x9a7b149959ce60d8},   {8, 0xdab99d95c6f90092},  {12, 0xd52e407833af5133},
               {31, 0xa2aa5f33cc4a6119},  {32, 0x23c3c17ef790fd97}, {33, 0x50a7cfc7ba588784},
               {63, 0x5e3e54b431c7493c},  {64, 0x0eb64b3ef6eeb01f}, {95, 0xf6ffb9103991895f},
               {1000, 0x5f235fa033f1a3fb}};

/* At an odd address. */
static const uint8_t *pattern(size_t bytes)
{
    uint8_t *data = (uint8_t *)test_allocate(bytes + 1) + 1;

    for (size_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)(7 * i + 3);
    return data;
}

LOOP_TEST(the_checksum_is_xxh64, COUNT_OF(texts))
{
    ck_assert_uint_eq(checksum_of(texts[_i].text, strlen(texts[_i].text)), texts[_i].sum);
}

LOOP_TEST(pieces_of_any_size_give_the_sum_of_the_whole, COUNT_OF(lengths))
{
    size_t bytes = lengths[_i].bytes;
    const uint8_t *data = pattern(bytes);

    for (size_t piece = 1; piece <= bytes; piece++) {
        checksum sum = checksum_begin();
        for (size_t at = 0; at < bytes; at += piece) {
            checksum_add(&sum, data + at, size_min(piece, bytes - at));
            checksum_add(&sum, NULL, 0);
        }
        ck_assert_uint_eq(checksum_end(&sum), lengths[_i].sum);
    }
}
