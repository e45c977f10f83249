#include <sys/stat.h>

#include "tests/unit/tools/cli/program.h"

#define NEGATION "input x f32[N]; y = Neg(x); output y;"

static const struct {
    const char *expected;
    const char *options;
    const char *verdict; /* NULL: ok */
} comparisons[] = {
    {"f32[3] -1000 inf nan", "", NULL},
    {"f32[3] -1000.9 inf nan", "", NULL},
    {"f32[3] -1002 inf nan", "", "y: 1 of 3 elements differ; at 0, expected -1002, got -1000"},
    {"f32[3] -1002 inf nan", "--rtol 0.01", NULL},
    {"f32[3] -1002 inf nan", "--rtol 0 --atol 2", NULL},
    {"f32[3] -1000 -inf 0", "--atol 1e30", "y: 2 of 3 elements differ; at 1"},
    {"f32[1,3] -1000 inf nan", "", "y: expected f32[1,3], got f32[3]"},
    {"f64[3] -1000 inf nan", "", "y: expected f64[3], got f32[3]"},
};

LOOP_TEST(outputs_are_compared_within_the_tolerances, COUNT_OF(comparisons))
{
    const char *command = test_format("check m.onnx case.npz %s", comparisons[_i].options);

    given_onnx("m.onnx", NEGATION);
    given_npz("case.npz", test_format("x=f32[3] 1000 -inf nan; y=%s", comparisons[_i].expected));
    if (comparisons[_i].verdict) {
        assert_refused(test_format("%s >verdict", command), 1, "differ from the expected: 1");
        assert_contains((char *)test_read_file(test_path("verdict")).data, comparisons[_i].verdict);
    } else {
        ck_assert_str_eq(output_of(command), "y: ok\n");
    }
}

TEST(integers_are_compared_exactly)
{
    given_onnx("m.onnx", "input x i64[]; y = Neg(x); output y;");
    given_npz("case.npz", "x=i64[] -9007199254740993; y=i64[] 9007199254740992");
    assert_refused("check m.onnx case.npz --atol 5 >verdict", 1, "differ");
}

TEST(a_check_needs_something_to_compare_with)
{
    given_onnx("m.onnx", NEGATION);
    given_npz("case.npz", "x=f32[1] 1");
    assert_refused("check m.onnx case.npz", 1, "nothing to compare with");
    assert_refused("check m.onnx", 2, "name the data");
}

/* TensorProtos of f32[1], and such a one as an element of a SequenceProto. */
#define TWO "\x08\x01\x10\x01\x4a\x04\0\0\0\x40"
#define MINUS_TWO "\x08\x01\x10\x01\x4a\x04\0\0\0\xc0"
#define ELEMENT(tensor) "\x1a\x0a" tensor
#define GIVEN_PROTO(name, text) \
    test_write_file(test_path(name), (byte_string){(uint8_t *)(text), sizeof(text) - 1})

TEST(a_folder_holds_numbered_tensors)
{
    given_onnx("m.onnx", NEGATION);
    mkdir(test_path("set"), 0700);
    GIVEN_PROTO("set/input_0.pb", TWO);
    assert_refused("check m.onnx set", 1, "output_0.pb");
    GIVEN_PROTO("set/output_0.pb", MINUS_TWO);
    ck_assert_str_eq(output_of("check m.onnx set"), "y: ok\n");
    GIVEN_PROTO("set/output_0.pb", TWO);
    assert_refused("check m.onnx set >verdict", 1, "differ");
    GIVEN_PROTO("set/output_0.pb", "\x08\x01\x10\x01\x4a\x04");
    assert_refused("check m.onnx set", 1, "output_0.pb");
    GIVEN_PROTO("set/output_1.pb", TWO);
    assert_refused("check m.onnx set", 1, "output_1.pb: the model has only 1");
}

TEST(a_sequence_must_have_the_expected_length)
{
    given_onnx("m.onnx", "input x sequence f32[1]; y = SequenceErase(x); output y;");
    mkdir(test_path("set"), 0700);
    GIVEN_PROTO("set/input_0.pb", ELEMENT(TWO) ELEMENT(MINUS_TWO));
    GIVEN_PROTO("set/output_0.pb", ELEMENT(TWO));
    ck_assert_str_eq(output_of("check m.onnx set"), "y: ok\n");
    GIVEN_PROTO("set/output_0.pb", ELEMENT(TWO) ELEMENT(TWO));
    assert_refused("check m.onnx set >verdict", 1, "differ");
    assert_contains((char *)test_read_file(test_path("verdict")).data, "2 elements, got 1");
}
