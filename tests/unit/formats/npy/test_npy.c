#include <string.h>

#include "tests/unit/formats/npy/arrays.h"

#define HEADER(type, order, shape) \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }\n"

/* The bytes of its data count up from 0. */
static byte_string file_with(int version, const char *header, size_t data_bytes)
{
    size_t start = version == 1 ? 10 : 12;
    size_t length = strlen(header);
    byte_string file = {test_allocate(start + length + data_bytes), start + length + data_bytes};

    for (size_t i = 0; i < 6; i++)
        file.data[i] = (uint8_t) "\x93NUMPY"[i];
    file.data[6] = (uint8_t)version;
    file.data[8] = (uint8_t)length;
    for (size_t i = 0; i < length + data_bytes; i++)
        file.data[start + i] = (uint8_t)(i < length ? (size_t)header[i] : i - length);
    return seed_array_file(file);
}

static const struct {
    const char *header;
    const char *tensor;
} readable[] = {
    {HEADER("|u1", "False", "(2, 3)"), "u8[2,3] 0 1 2 3 4 5"},
    {HEADER("|u1", "True", "(2, 3)"), "u8[2,3] 0 2 4 1 3 5"},
    {HEADER("|i1", "True", "(2, 3, 2)"), "i8[2,3,2] 0 6 2 8 4 10 1 7 3 9 5 11"},
    {HEADER("<i2", "False", "(2,)"), "i16[2] 0x100 0x302"},
    {HEADER(">u2", "True", "(2, 2)"), "u16[2,2] 0x1 0x405 0x203 0x607"},
    {HEADER(">i4", "False", "(2,)"), "i32[2] 0x10203 0x4050607"},
    {HEADER(">u8", "False", "()"), "u64[] 0x1020304050607"},
    {HEADER("=u4", "False", "(1,)"), "u32[1] 0x3020100"},
    {HEADER("<f2", "False", "(1,)"), "f16[1] 0x100"},
    {HEADER("<f4", "False", "(1,)"), "f32[1] 0x1.0402p-121"},
    {HEADER(">f8", "True", "(3, 0)"), "f64[3,0]"},
    {HEADER("|b1", "False", "(2L, 1L)"), "bool[2,1] 0 1"},
    {"{\"shape\":(1,2),\"fortran_order\":False,\"descr\":\"u1\"}", "u8[1,2] 0 1"},
    {"{'descr' :\t'|u1',\r\n 'fortran_order':\n False, 'shape': ( 2 , 1 , )}", "u8[2,1] 0 1"},
};

LOOP_TEST(arrays_are_read_in_every_version_order_and_spelling, COUNT_OF(readable))
{
    size_t bytes = tensor_from_text(readable[_i].tensor).bytes;

    for (int version = 1; version <= 3; version++)
        assert_npy_is(file_with(version, readable[_i].header, bytes), readable[_i].tensor);
}

static const struct {
    const char *header;
    ingot_status status;
    const char *words;
} refused[] = {
    {HEADER("<c8", "False", "(1,)"), INGOT_UNSUPPORTED, "type '<c8' is not"},
    {HEADER("<f16", "False", "(1,)"), INGOT_UNSUPPORTED, "type '<f16' is not"},
    {HEADER("|O", "False", "(1,)"), INGOT_UNSUPPORTED, "type '|O' is not"},
    {"{'descr':'<U3','fortran_order':False,'shape':(1,)}", INGOT_UNSUPPORTED, "type '<U3' is not"},
    {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", INGOT_UNSUPPORTED, "type"},
    {HEADER("<f4", "0", "(1,)"), INGOT_BAD_INPUT, "header is damaged"},
    {"{'fortran_order': False, 'shape': (1,)}", INGOT_BAD_INPUT, "header is damaged"},
    {"{'descr': '<f4', 'fortran_order': False}", INGOT_BAD_INPUT, "shape is damaged"},
    {HEADER("|u1", "False", "(-1,)"), INGOT_BAD_INPUT, "shape is damaged"},
    {HEADER("|u1", "False", "(2 3)"), INGOT_BAD_INPUT, "shape is damaged"},
    {HEADER("|u1", "False", "(1,1,1,1,1,1,1,1,1)"), INGOT_BAD_INPUT, "limit of rank 8"},
    {HEADER("|u1", "False", "(4294967296, 4294967296)"), INGOT_BAD_INPUT, "too large"},
    {HEADER("|u1", "False", "(18446744073709551617,)"), INGOT_BAD_INPUT, "too large"},
    {HEADER("<f4", "False", "(5,)"), INGOT_BAD_INPUT, "f32[5] takes 20 bytes, but 16 follow"},
};

LOOP_TEST(a_header_that_cannot_be_used_is_refused_with_the_cause, COUNT_OF(refused))
{
    byte_string file = file_with(1, refused[_i].header, 16);
    npy_array array;
    ingot_error error;

    ASSERT_FAILS(npy_read(file.data, file.size, &array, &error), error, refused[_i].status,
                 refused[_i].words);
}

TEST(a_later_version_is_refused)
{
    byte_string file = file_with(4, HEADER("|u1", "False", "()"), 1);
    npy_array array;
    ingot_error error;

    ASSERT_FAILS(npy_read(file.data, file.size, &array, &error), error, INGOT_UNSUPPORTED,
                 "version 4");
}

LOOP_TEST(every_truncation_of_an_array_is_refused, 2)
{
    byte_string file = file_with(_i + 1, HEADER("<i2", "False", "(3,)"), 6);
    npy_array array;
    ingot_error error;

    for (size_t size = 0; size < file.size; size++)
        ASSERT_FAILS(npy_read(file.data, size, &array, &error), error, INGOT_BAD_INPUT,
                     size < 6 ? "not a .npy file" : "truncated");
}

static const struct {
    const char *tensor;
    const char *type;
    const char *shape;
} written[] = {
    {"f32[] 1", "<f4", "()"}, {"bool[2] 1 0", "|b1", "(2,)"}, {"i64[1,0,30]", "<i8", "(1, 0, 30)"}};

LOOP_TEST(a_header_is_written_as_numpy_writes_it, COUNT_OF(written))
{
    byte_string file = npy_from_text(written[_i].tensor);
    const char *dictionary = test_format("{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                                         written[_i].type, written[_i].shape);

    ck_assert_mem_eq(file.data, "\x93NUMPY\x01\x00\x76\x00", 10);
    ck_assert_str_eq(test_format("%.118s", file.data + 10), test_format("%-117s\n", dictionary));
    assert_npy_is(file, written[_i].tensor);
}

TEST(a_type_that_numpy_lacks_is_not_written)
{
    npy_header header;
    ingot_error error;

    ASSERT_FAILS(npy_make_header(&(ingot_tensor){.type = INGOT_BF16}, &header, &error), error,
                 INGOT_UNSUPPORTED, "no type for bf16");
}
