#include <stdio.h>
#include <string.h>

#include "tests/unit/formats/hub/weights.h"

#define DATA "0123456789abcdef"
#define ENTRY(dtype, shape, offsets) \
    "{'dtype':'" dtype "','shape':" shape ",'data_offsets':" offsets "}"

static ingot_status add_file(weight_bench *bench, byte_string file)
{
    safetensors_add(bench->graph, &bench->weights, "w.safetensors", file.data, file.size);
    return bench->graph->status;
}

static ingot_status add_header(weight_bench *bench, const char *header)
{
    return add_file(bench, safetensors_with_header(header, DATA, strlen(DATA)));
}

static void assert_weight(weight_bench *bench, const char *name, const char *type, const char *data)
{
    graph_value *weight = safetensors_get(bench->graph, &bench->weights, name);

    ASSERT_OK(bench->graph->status, bench->error);

    tensor_text described = describe_tensor(weight->type, &weight->shape);
    ck_assert_str_eq(described.text, type);
    ck_assert_uint_eq(graph_value_bytes(weight), strlen(data));
    ck_assert_mem_eq(graph_data(bench->graph, weight), data, strlen(data));
}

static const struct {
    const char *dtype;
    int count; /* in eight bytes */
    const char *type;
} dtypes[] = {
    {"F64", 1, "f64"},
    {"F32", 2, "f32"},
    {"F16", 4, "f16"},
    {"BF16", 4, "bf16"},
    {"I64", 1, "i64"},
    {"I32", 2, "i32"},
    {"I16", 4, "i16"},
    {"I8", 8, "i8"},
    {"U64", 1, "u64"},
    {"U32", 2, "u32"},
    {"U16", 4, "u16"},
    {"U8", 8, "u8"},
    {"BOOL", 8, "bool"},
    {"F8_E4M3", 8, "f8e4m3fn"},
    {"F8_E5M2", 8, "f8e5m2"},
    {"F8_E4M3FNUZ", 8, "f8e4m3fnuz"},
    {"F8_E5M2FNUZ", 8, "f8e5m2fnuz"},
    {"F8_E8M0", 8, "f8e8m0"},
    {"F4", 16, "f4e2m1"},
};

LOOP_TEST(each_dtype_is_read_from_any_offset, COUNT_OF(dtypes))
{
    weight_bench *bench = begin_weight_bench();

    add_header(bench, test_format("{'w':" ENTRY("%s", "[1,%d]", "[3,11]") "}", dtypes[_i].dtype,
                                  dtypes[_i].count));
    assert_weight(bench, "w", test_format("%s[1,%d]", dtypes[_i].type, dtypes[_i].count),
                  "3456789a");
    end_weight_bench(bench);
}

TEST(a_set_holds_the_tensors_of_all_its_files_and_no_metadata)
{
    weight_bench *bench = begin_weight_bench();

    ck_assert(!safetensors_has(&bench->weights, "scalar"));
    add_header(bench,
               "{'__metadata__':{'format':'pt'},'scalar':" ENTRY("F32", "[]", "[12,16]") "}  ");
    add_header(bench, "{}");
    add_header(bench, "{'empty':" ENTRY("F32", "[0,3]", "[16,16]") "}");
    assert_weight(bench, "scalar", "f32[]", "cdef");
    assert_weight(bench, "empty", "f32[0,3]", "");
    ck_assert(!safetensors_has(&bench->weights, "__metadata__"));
    ck_assert(!safetensors_has(&bench->weights, "scala"));
    end_weight_bench(bench);
}

TEST(each_of_many_tensors_is_found)
{
    enum { COUNT = 50000 };
    weight_bench *bench = begin_weight_bench();
    char *header = test_allocate((size_t)COUNT * 80);
    char *end = header;
    int found = 0;

    for (int i = 0; i < COUNT; i++)
        end += sprintf(end, "%c'%d':" ENTRY("U8", "[]", "[%d,%d]"), i ? ',' : '{', i, i % 13,
                       i % 13 + 1);
    *end = '}';
    ASSERT_OK(add_header(bench, header), bench->error);
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        found += *(const char *)safetensors_get(bench->graph, &bench->weights, name)->data ==
                 DATA[i % 13];
    }
    ck_assert_int_eq(found, COUNT);
    end_weight_bench(bench);
}

TEST(a_missing_weight_is_named_with_its_file)
{
    weight_bench *bench = begin_weight_bench();

    add_header(bench, "{}");
    safetensors_get(bench->graph, &bench->weights, "w");
    ASSERT_FAILS(bench->graph->status, bench->error, INGOT_BAD_MODEL,
                 "weight \"w\" is missing from w.safetensors");
    end_weight_bench(bench);
}

TEST(an_unknown_dtype_is_refused_only_when_it_is_needed)
{
    weight_bench *bench = begin_weight_bench();

    ASSERT_OK(add_header(bench, "{'z':" ENTRY("C64", "[2]", "[0,16]") "}"), bench->error);
    safetensors_get(bench->graph, &bench->weights, "z");
    ASSERT_FAILS(bench->graph->status, bench->error, INGOT_UNSUPPORTED, "dtype C64");
    end_weight_bench(bench);
}

static const struct {
    const char *entry;
    ingot_status status;
    const char *words;
} bad_entries[] = {
    {"7", INGOT_BAD_MODEL, "w.safetensors: tensor \"w\": it has no dtype"},
    {ENTRY("F32", "4", "[0,16]"), INGOT_BAD_MODEL, "no shape"},
    {ENTRY("F32", "[-4]", "[0,16]"), INGOT_BAD_MODEL, "no size"},
    {ENTRY("F32", "[1,1,1,1,1,1,1,1,1]", "[0,4]"), INGOT_UNSUPPORTED, "limit of 8"},
    {ENTRY("F32", "[3]", "[0,16]"), INGOT_BAD_MODEL, "f32[3] cannot have 16 bytes"},
    {ENTRY("F32", "[4294967296,4294967296]", "[0,0]"), INGOT_BAD_MODEL, "cannot have 0 bytes"},
    {ENTRY("F32", "[1]", "[8,4]"), INGOT_BAD_MODEL, "data_offsets"},
    {ENTRY("F32", "[1]", "[-4,0]"), INGOT_BAD_MODEL, "data_offsets"},
    {ENTRY("F32", "[1]", "[0,4,8]"), INGOT_BAD_MODEL, "data_offsets"},
    {ENTRY("F32", "[1]", "[13,17]"), INGOT_BAD_MODEL, "truncated"},
    {ENTRY("U8", "[]", "[0,1]") ",'w':" ENTRY("U8", "[]", "[1,2]"), INGOT_BAD_MODEL, "two tensors"},
    {"", INGOT_BAD_MODEL, "line 1"},
};

LOOP_TEST(a_bad_entry_is_refused, COUNT_OF(bad_entries))
{
    weight_bench *bench = begin_weight_bench();

    ASSERT_FAILS(add_header(bench, test_format("{'w':%s}", bad_entries[_i].entry)), bench->error,
                 bad_entries[_i].status, bad_entries[_i].words);
    ck_assert(!safetensors_has(&bench->weights, "w"));
    end_weight_bench(bench);
}

TEST(a_file_cut_anywhere_is_called_truncated)
{
    byte_string file = safetensors_with_header("{'w':" ENTRY("F32", "[4]", "[0,16]") "}", DATA, 16);

    while (file.size--) {
        weight_bench *bench = begin_weight_bench();
        ASSERT_FAILS(add_file(bench, file), bench->error, INGOT_BAD_MODEL, "truncated");
        end_weight_bench(bench);
    }
}

static const char *const strangers[][2] = {
    {"<!DOCTYPE html>", "not a safetensors file"},
};

LOOP_TEST(another_kind_of_file_is_called_that, COUNT_OF(strangers))
{
    weight_bench *bench = begin_weight_bench();
    byte_string file = {(uint8_t *)strangers[_i][0], strlen(strangers[_i][0])};

    ASSERT_FAILS(add_file(bench, file), bench->error, INGOT_BAD_MODEL, strangers[_i][1]);
    end_weight_bench(bench);
}
