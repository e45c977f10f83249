/* Each constant's value, and the names that go with them. Counts and limits may only grow. */
#include "expect.h"

#define NUMBER(name, value) PIN(#name, (name) == (value))

static const pin numbers[] = {
    NUMBER(INGOT_OK, 0),
    NUMBER(INGOT_STALE, 1),
    NUMBER(INGOT_CANCELLED, 2),
    NUMBER(INGOT_BUSY, 3),
    NUMBER(INGOT_NO_MEMORY, 4),
    NUMBER(INGOT_BAD_MODEL, 5),
    NUMBER(INGOT_BAD_INPUT, 6),
    NUMBER(INGOT_BAD_ARGUMENT, 7),
    NUMBER(INGOT_UNSUPPORTED, 8),
    NUMBER(INGOT_SHORT_BUFFER, 9),
    NUMBER(INGOT_SYSTEM_ERROR, 10),
    NUMBER(INGOT_DATA_DEPENDENT, 11),
    NUMBER(INGOT_CUSTOM_ERROR, 12),
    NUMBER(INGOT_NO_TYPE, 0),
    NUMBER(INGOT_MAX_RANK, 8),
    NUMBER(INGOT_ALIGNMENT, 16),
    NUMBER(INGOT_NO_NODE, 4294967295),
    NUMBER(INGOT_THREADS_AUTO, -1),
    NUMBER(INGOT_NO, -1),
    NUMBER(INGOT_YES, 1),
    NUMBER(INGOT_PORT_SEQUENCE, 1),
    NUMBER(INGOT_PORT_OPTIONAL, 2),
    NUMBER(INGOT_PORT_STATE, 4),
    NUMBER(INGOT_PORT_DEFAULT, 8),
    NUMBER(INGOT_PORT_ANY_RANK, 16),
    NUMBER(INGOT_PORT_IMAGE, 32),
    NUMBER(INGOT_PORT_CLASS, 64),
    NUMBER(INGOT_FILTER_BILINEAR, 1),
    NUMBER(INGOT_FILTER_BICUBIC, 2),
    NUMBER(INGOT_FILTER_NEAREST, 3),
    NUMBER(INGOT_FILTER_LANCZOS, 4),
    NUMBER(INGOT_ORDER_RGB, 1),
    NUMBER(INGOT_ORDER_BGR, 2),
    NUMBER(INGOT_PASS_FOLD, 1),
    NUMBER(INGOT_PASS_SHAPES, 2),
    NUMBER(INGOT_PASS_FUNCTIONS, 4),
    NUMBER(INGOT_PASS_TRANSPOSES, 8),
    NUMBER(INGOT_PASS_LAYERS, 16),
    NUMBER(INGOT_PASS_PACK, 32),
    NUMBER(INGOT_PASS_INTEGERS, 64),
    NUMBER(INGOT_PASS_DYNAMIC, 128),
    NUMBER(INGOT_PASS_RECURRENCE, 256),
    NUMBER(INGOT_PASS_WEIGHTS, 512),
    NUMBER(INGOT_PASS_WINOGRAD, 1024),
    NUMBER(INGOT_PASS_BOTTLENECKS, 2048),
    NUMBER(INGOT_PASS_ATTENTION, 4096),
    NUMBER(INGOT_PASS_PROJECTIONS, 8192),
    NUMBER(INGOT_PASS_SELECTIONS, 16384),
    NUMBER(INGOT_PASS_BYTES, 32768),
    NUMBER(INGOT_NO_LIMIT, -1),
};

static const struct {
    ingot_type type;
    uint32_t number;
    const char *name;
    uint32_t bits;
} types[] = {
    {INGOT_F32, 1, "f32", 32},
    {INGOT_F64, 2, "f64", 64},
    {INGOT_F16, 3, "f16", 16},
    {INGOT_BF16, 4, "bf16", 16},
    {INGOT_I8, 5, "i8", 8},
    {INGOT_U8, 6, "u8", 8},
    {INGOT_I16, 7, "i16", 16},
    {INGOT_U16, 8, "u16", 16},
    {INGOT_I32, 9, "i32", 32},
    {INGOT_U32, 10, "u32", 32},
    {INGOT_I64, 11, "i64", 64},
    {INGOT_U64, 12, "u64", 64},
    {INGOT_BOOL, 13, "bool", 8},
    {INGOT_F8E4M3FN, 14, "f8e4m3fn", 8},
    {INGOT_F8E4M3FNUZ, 15, "f8e4m3fnuz", 8},
    {INGOT_F8E5M2, 16, "f8e5m2", 8},
    {INGOT_F8E5M2FNUZ, 17, "f8e5m2fnuz", 8},
    {INGOT_F8E8M0, 18, "f8e8m0", 8},
    {INGOT_F4E2M1, 19, "f4e2m1", 4},
    {INGOT_I4, 20, "i4", 4},
    {INGOT_U4, 21, "u4", 4},
    {INGOT_I2, 22, "i2", 2},
    {INGOT_U2, 23, "u2", 2},
};

static void types_keep_their_numbers_names_and_sizes(void)
{
    for (size_t i = 0; i < COUNT(types); i++) {
        EXPECT(types[i].type == types[i].number && types[i].type < INGOT_TYPE_COUNT);
        EXPECT(same_text(ingot_type_name(types[i].type), types[i].name));
        EXPECT(ingot_type_bits(types[i].type) == types[i].bits);
    }
    EXPECT(same_text(ingot_type_name(INGOT_TYPE_COUNT), "?") && !ingot_type_bits(INGOT_TYPE_COUNT));
}

#define AND_TYPE_AGREES(constant, number, name, bits)                         \
    &&(constant) == (number) && same_text(ingot_type_name(constant), name) && \
        ingot_type_bits(constant) == (bits)
#define AND_STATUS_AGREES(constant, number, text) \
    &&(constant) == (number) && same_text(ingot_status_text(constant), text)

void check_numbers(void)
{
    EXPECT_PINS(numbers);
    types_keep_their_numbers_names_and_sizes();
    EXPECT(true INGOT_TYPE_LIST(AND_TYPE_AGREES));
    EXPECT(true INGOT_STATUS_LIST(AND_STATUS_AGREES));
    EXPECT(INGOT_STATUS_COUNT > INGOT_CUSTOM_ERROR && INGOT_MAX_THREADS >= 256);
    EXPECT(same_text(ingot_version(), INGOT_VERSION) && INGOT_VERSION_NUMBER >= 1000000);
}
