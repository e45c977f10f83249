/* Scales at the ends of the floats, where the sanitizers watch. The models' tests compare results.
 */
#include "formats/tflite/builtins.h"
#include "tests/unit/formats/tflite/tables.h"

/* clang-format off */
#define CODED(name) TENSOR(name, "2 2", "1:%d 4:{2:(%sf) 3:<0>}")
#define ONE_OPERATOR \
    TFLITE("{3:%d}", SUBGRAPH(CODED("x") CODED("y"), "0", "1", OPERATOR(0, "%s", "1", "")), "")
/* clang-format on */

static const struct {
    tflite_builtin builtin;
    const char *inputs;
} zero_keepers[] = {
    {BUILTIN_ABS, "0"},        {BUILTIN_ADD, "0 0"},
    {BUILTIN_ADD_N, "0 0 0"},  {BUILTIN_BATCH_MATMUL, "0 0"},
    {BUILTIN_ELU, "0"},        {BUILTIN_HARD_SWISH, "0"},
    {BUILTIN_LEAKY_RELU, "0"}, {BUILTIN_MUL, "0 0"},
    {BUILTIN_PRELU, "0 0"},    {BUILTIN_QUANTIZE, "0"},
    {BUILTIN_RELU6, "0"},      {BUILTIN_SQUARED_DIFFERENCE, "0 0"},
    {BUILTIN_TANH, "0"},
};

static const struct {
    int code;
    const char *zeros;
} coded_types[] = {{9, "i8[2,2] 0 0 0 0"}, {3, "u8[2,2] 0 0 0 0"}, {7, "i16[2,2] 0 0 0 0"}};

/* Of the input and the output. */
static const char *const extreme_scales[][2] = {
    {"1e-37", "1e-37"}, {"1e-45", "1.0"}, {"1e-45", "3e38"}, {"1.0", "1e-9"}, {"3e38", "3e38"},
};

static byte_string coded_model(int row, int type, const char *from, const char *to)
{
    return tflite_from_text(test_format(ONE_OPERATOR, (int)zero_keepers[row].builtin, type, from,
                                        type, to, zero_keepers[row].inputs));
}

LOOP_TEST(zero_stays_zero_at_any_scale, COUNT_OF(zero_keepers))
{
    for (size_t i = 0; i < COUNT_OF(coded_types) * COUNT_OF(extreme_scales); i++) {
        size_t type = i % COUNT_OF(coded_types);
        const char *const *scales = extreme_scales[i / COUNT_OF(coded_types)];
        byte_string source = coded_model(_i, coded_types[type].code, scales[0], scales[1]);
        tensor_list zeros = tensors_from_text(coded_types[type].zeros);
        byte_string converted;
        ingot_tensor y = {0};
        ingot_error error;

        ASSERT_OK(convert_bytes(source, NULL, &converted, &error), error);

        test_model model = open_test_model(converted, NULL);
        ASSERT_OK(ingot_run(model.session, zeros.items, 1, &y, 1, NULL, &error), error);
        assert_tensors_match(&y, zeros.items, 0);
        ingot_arena_destroy(model.arena);
    }
}

TEST(a_ratio_of_scales_that_no_factor_holds_is_refused)
{
    byte_string converted;
    ingot_error error;

    ASSERT_FAILS(convert_bytes(coded_model(0, 9, "3e38", "1e-45"), NULL, &converted, &error), error,
                 INGOT_UNSUPPORTED, "the scale of \"x\" is over 2^31 times the output's");
}
