#include "tests/unit/formats/npy/arrays.h"

#include <stdlib.h>
#include <string.h>

byte_string seed_array_file(byte_string file)
{
    return test_save_seed(file, zip_has_magic(file.data, file.size) ? "npz" : "npy");
}

static ingot_status append(void *context, const void *data, size_t bytes)
{
    byte_string *file = context;
    uint8_t *longer = test_allocate(file->size + bytes);

    if (file->size)
        memcpy(longer, file->data, file->size);
    memcpy(longer + file->size, data, bytes);
    *file = (byte_string){longer, file->size + bytes};
    return INGOT_OK;
}

static tensor_list named_tensors(const char *text)
{
    tensor_list list = {0};

    for (const char *equals; (equals = strchr(text, '='));) {
        text += strspn(text, " ");

        const char *name = test_format("%.*s", (int)(equals - text), text);
        text = equals + 1;
        list.items[list.count] = next_tensor(&text);
        list.items[list.count++].name = name;
    }
    return list;
}

byte_string npy_from_text(const char *text)
{
    ingot_tensor tensor = tensor_from_text(text);
    byte_string file = {0};
    npy_header header;
    ingot_error error;

    ASSERT_OK(npy_make_header(&tensor, &header, &error), error);
    append(&file, header.bytes, header.size);
    append(&file, tensor.data, tensor.bytes);
    return seed_array_file(file);
}

byte_string npz_from_text(const char *text)
{
    tensor_list list = named_tensors(text);
    byte_string file = {0};
    ingot_error error;

    ASSERT_OK(npz_write(list.items, list.count, append, &file, &error), error);
    return seed_array_file(file);
}

static void assert_array_matches(const npy_array *array, const ingot_tensor *expected)
{
    void *data = test_allocate(array->bytes);
    ingot_tensor actual = {
        .type = array->type, .rank = array->shape.rank, .data = data, .bytes = array->bytes};

    memcpy(actual.shape, array->shape.dims, sizeof actual.shape);
    npy_copy(array, data);
    assert_tensors_match(&actual, expected, 0);
}

void assert_npy_is(byte_string file, const char *expected)
{
    ingot_tensor tensor = tensor_from_text(expected);
    npy_array array;
    ingot_error error;

    ASSERT_OK(npy_read(file.data, file.size, &array, &error), error);
    assert_array_matches(&array, &tensor);
}

void assert_npz_is(byte_string file, const char *expected)
{
    tensor_list list = named_tensors(expected);
    zip_reader reader;
    npz_member member;
    ingot_error error;

    ck_assert(zip_has_magic(file.data, file.size));
    ASSERT_OK(zip_open(file.data, file.size, &reader, &error), error);
    ck_assert_uint_eq(reader.left, list.count);
    for (size_t i = 0; i < list.count; i++) {
        ASSERT_OK(npz_next(&reader, &member, &error), error);
        ck_assert_str_eq(test_format("%.*s", (int)member.name_length, member.name),
                         list.items[i].name);
        assert_array_matches(&member.array, &list.items[i]);
    }
}

byte_string from_hex(const char *hex)
{
    byte_string file = {test_allocate(strlen(hex) / 2), strlen(hex) / 2};

    for (size_t i = 0; i < file.size; i++)
        file.data[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return seed_array_file(file);
}

const char compressed_archive[] =
    "504b03042d0000000800000021009d32853affffffffffffffff05001400782e6e70790100100084000000000000"
    "0048000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9369a4aea3a09e965f54529498179f"
    "5f94920a12774bcc294e058a17672416a402f91a463a9a3a0ab50a14002e4606260600504b01022d032d00000008"
    "00000021009d32853a4800000084000000050000000000000000000000800100000000782e6e7079504b05060000"
    "000001000100330000007f0000000000";
