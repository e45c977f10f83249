#include <string.h>

#include "tests/unit/formats/onnx/sources.h"

static const char *const storages[] = {"weight", "listed"};

LOOP_TEST(half_floats_are_bits_in_raw_data_and_among_the_integers, COUNT_OF(storages))
{
    assert_model_gives(
        test_format("%s w f16[4] 0x3c00 0xc000 1 0x7bff; weight scale f32[4] 1 1 0x1p24 1;"
                    "c = Cast(w) to=1; y = Mul(c,scale); output y;",
                    storages[_i]),
        "", "f32[4] 1 -2 1 65504");
}

static const char *const tensors[] = {
    "f32[2,1] 1.5 -inf",
    "f64[2] 1e300 -2",
    "f16[1] 0xc000",
    "bf16[1] 0xbf80",
    "i8[2] -128 127",
    "u8[2] 0 255",
    "i16[1] -300",
    "u16[1] 65535",
    "i32[] -2147483648",
    "u32[1] 4294967295",
    "bool[2] 1 0",
    "f32[2,0]",
    "i64[2] -1 0x7fffffffffffffff",
    "u64[1] 0xffffffffffffffff",
};

LOOP_TEST(weights_of_every_type_are_read_raw_and_listed, COUNT_OF(tensors))
{
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        assert_model_gives(test_format("%s w %s; output w;", storages[i], tensors[_i]), "",
                           tensors[_i]);
}

/* Each replaces the tensor's size, 2, and its type, float. */
static const struct {
    const char *storage;
    const char *fields;
    ingot_status status;
    const char *words;
} faults[] = {
    {"weight", "\x08\x03\x10\x01", INGOT_BAD_MODEL, "\"w\": f32[3] takes 12 bytes, but 8 are"},
    {"listed", "\x08\x03\x10\x01", INGOT_BAD_MODEL, "\"w\": f32[3] has 3 elements, but 2 are"},
    {"listed", "\x08\x01\x10\x01", INGOT_BAD_MODEL, "f32[1] has 1 elements, but 2 are"},
    {"weight", "\x08\x02\x10\x08", INGOT_UNSUPPORTED, "\"w\": string tensors are not supported"},
    {"weight", "\x08\x02\x10\x63", INGOT_UNSUPPORTED, "unknown element type 99"},
};

LOOP_TEST(a_weight_that_belies_its_description_is_named, COUNT_OF(faults))
{
    byte_string source =
        onnx_from_text(test_format("%s w f32[2] 1 2; output w;", faults[_i].storage));
    uint8_t *at = source.data;
    ingot_error error;

    while (memcmp(at, "\x08\x02\x10\x01", 4) != 0)
        at++;
    memcpy(at, faults[_i].fields, 4);
    ASSERT_FAILS(try_source(source, &error), error, faults[_i].status, faults[_i].words);
}

static const struct {
    const char *model;
    ingot_status status;
    const char *words;
} excesses[] = {
    {"external w f32[1,1,1,1,1,1,1,1,1] file;", INGOT_UNSUPPORTED, "rank is over the limit of 8"},
    {"external w f32[-1] file;", INGOT_BAD_MODEL, "f32[-1] has a negative size"},
    {"external w f32[4294967296,4294967296] file;", INGOT_BAD_MODEL, "too many elements"},
    {"external w f32[1] file 4x;", INGOT_BAD_MODEL, "offset, \"4x\", is no number"},
    {"external w f32[1] file 18446744073709551616;", INGOT_BAD_MODEL, "is no number"},
    {"external w f32[1] file;", INGOT_BAD_ARGUMENT, "the options name no folder"},
};

LOOP_TEST(a_weight_past_a_limit_is_refused, COUNT_OF(excesses))
{
    byte_string source = onnx_from_text(test_format("%s output w;", excesses[_i].model));
    ingot_error error;

    ASSERT_FAILS(try_source(source, &error), error, excesses[_i].status, excesses[_i].words);
}
