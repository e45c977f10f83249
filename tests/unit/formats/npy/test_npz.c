#include <string.h>

#include "tests/unit/formats/npy/arrays.h"

/* NumPy 2.3 wrote these. savez(file, x=int16([1, 2])): */
static const char plain[] =
    "504b03042d0000000000000021009d32853affffffffffffffff05001400782e6e70790100100084000000000000"
    "008400000000000000934e554d5059010076007b276465736372273a20273c6932272c2027666f727472616e5f6f"
    "72646572273a2046616c73652c20277368617065273a2028322c292c207d20202020202020202020202020202020"
    "20202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a01"
    "000200504b01022d032d0000000000000021009d32853a8400000084000000050000000000000000000000800100"
    "000000782e6e7079504b0506000000000100010033000000bb0000000000";

/* With y=uint8(7) too, and zipfile's limits at 0, which gives the records of a file past 4 GiB: */
static const char wide[] =
    "504b03042d0000000000000021009d32853affffffffffffffff05001400782e6e70790100100084000000000000"
    "008400000000000000934e554d5059010076007b276465736372273a20273c6932272c2027666f727472616e5f6f"
    "72646572273a2046616c73652c20277368617065273a2028322c292c207d20202020202020202020202020202020"
    "20202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a01"
    "000200504b03042d000000000000002100760e1389ffffffffffffffff05001400792e6e70790100100081000000"
    "000000008100000000000000934e554d5059010076007b276465736372273a20277c7531272c2027666f72747261"
    "6e5f6f72646572273a2046616c73652c20277368617065273a2028292c207d202020202020202020202020202020"
    "20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020"
    "200a07504b01022d032d0000000000000021009d32853affffffffffffffff050014000000000000000000800100"
    "000000782e6e70790100100084000000000000008400000000000000504b01022d032d000000000000002100760e"
    "1389ffffffffffffffff05001c0000000000000000008001ffffffff792e6e707901001800810000000000000081"
    "00000000000000bb00000000000000504b06062c000000000000002d002d00000000000000000002000000000000"
    "00020000000000000096000000000000007301000000000000504b06070000000009020000000000000100000050"
    "4b0506000000000200020096000000730100000000";

static const struct {
    const char *hex;
    const char *arrays;
} archives[] = {{plain, "x=i16[2] 1 2"}, {wide, "x=i16[2] 1 2; y=u8[] 7"}};

/* Counts the arrays. */
static ingot_status read_all(byte_string file, size_t *count, ingot_error *error)
{
    zip_reader reader;
    npz_member member;

    TRY(zip_open(file.data, file.size, &reader, error));
    for (*count = 0; reader.left; ++*count)
        TRY(npz_next(&reader, &member, error));
    return INGOT_OK;
}

LOOP_TEST(archives_from_numpy_are_read, COUNT_OF(archives))
{
    assert_npz_is(from_hex(archives[_i].hex), archives[_i].arrays);
}

TEST(a_compressed_archive_is_refused_with_advice)
{
    size_t count = 0;
    ingot_error error;

    ASSERT_FAILS(read_all(from_hex(compressed_archive), &count, &error), error, INGOT_UNSUPPORTED,
                 "array \"x\": it is compressed by zip method 8");
}

LOOP_TEST(every_truncation_of_an_archive_is_refused, COUNT_OF(archives))
{
    byte_string file = from_hex(archives[_i].hex);
    size_t count = 0;
    ingot_error error;

    while (file.size--)
        ASSERT_FAILS(read_all(file, &count, &error), error, INGOT_BAD_INPUT, "truncated");
}

TEST(every_changed_byte_of_a_member_is_found)
{
    enum { MEMBER_START = 55, MEMBER_BYTES = 132 };
    byte_string file = from_hex(plain);
    size_t count = 0;
    ingot_error error;

    for (size_t at = MEMBER_START; at < MEMBER_START + MEMBER_BYTES; at++) {
        file.data[at] ^= 1;
        ASSERT_FAILS(read_all(file, &count, &error), error, INGOT_BAD_INPUT,
                     "array \"x\": damaged: it does not match its checksum");
        file.data[at] ^= 1;
    }
}

LOOP_TEST(no_changed_byte_makes_an_array_vanish, COUNT_OF(archives))
{
    byte_string file = from_hex(archives[_i].hex);

    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        size_t count = 0;
        file.data[bit / 8] ^= (uint8_t)(1u << bit % 8);
        if (read_all(file, &count, NULL) == INGOT_OK && count != (size_t)_i + 1)
            ck_abort_msg("byte %zu: %zu arrays", bit / 8, count);
        file.data[bit / 8] ^= (uint8_t)(1u << bit % 8);
    }
}

static const char *const contents[] = {"", "a=f32[2,1] 1 2; 0/b.npy=i64[] -1; é=bool[0]"};

LOOP_TEST(what_is_written_is_read_back, COUNT_OF(contents))
{
    assert_npz_is(npz_from_text(contents[_i]), contents[_i]);
}

TEST(a_written_member_has_the_crc_that_numpy_gives_it)
{
    enum { LOCAL_CRC = 14 };

    ck_assert_mem_eq(npz_from_text("x=i16[2] 1 2").data + LOCAL_CRC,
                     from_hex(plain).data + LOCAL_CRC, 4);
}

static ingot_status refuse(void *calls, const void *data, size_t bytes)
{
    (void)data;
    (void)bytes;
    ++*(int *)calls;
    return INGOT_SYSTEM_ERROR;
}

TEST(writing_stops_at_the_first_failure)
{
    ingot_tensor tensor = tensor_from_text("f32[1] 1");
    int calls = 0;

    tensor.name = "x";
    ck_assert_int_eq(npz_write(&tensor, 1, refuse, &calls, NULL), INGOT_SYSTEM_ERROR);
    ck_assert_int_eq(calls, 1);
}

TEST(an_archive_past_the_limit_is_not_begun)
{
    ingot_tensor tensor = {
        .name = "x", .type = INGOT_U8, .rank = 1, .shape = {UINT32_MAX}, .bytes = UINT32_MAX};
    ingot_error error;
    int calls = 0;

    ASSERT_FAILS(npz_write(&tensor, 1, refuse, &calls, &error), error, INGOT_UNSUPPORTED, "4 GiB");
    ck_assert_int_eq(calls, 0);
}
