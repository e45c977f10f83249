#include <sys/stat.h>

#include "tests/unit/tools/cli/program.h"

#define NEGATION "input x f32[N]; y = Neg(x); output y;"
#define UNCHECKED ": not compared, since the data has no values for it\n"

static const struct {
    const char *expected;
    const char *options;
    const char *verdict; /* NULL: ok */
} comparisons[] = {
    {"f32[3] -1000 inf nan", "", NULL},
    {"f32[3] -1000.9 inf nan", "", NULL},
    {"f32[3] -1002 inf nan", "",
     "y: 1 of 3 elements differ; the worst is at [0]: expected -1002, got -1000"},
    {"f32[3] -1002 inf nan", "--rtol 0.01", NULL},
    {"f32[3] -1002 inf nan", "--rtol 0 --atol 2", NULL},
    {"f32[3] -1000 -inf 0", "--atol 1e30", "y: 2 of 3 elements differ; the worst is at [1]"},
    {"f32[1,3] -1000 inf nan", "", "y: expected f32[1,3], got f32[3]"},
    {"f64[3] -1000 inf nan", "", "y: expected f64[3], got f32[3]"},
};

static const char *verdict(void)
{
    return (const char *)test_read_file(test_path("verdict")).data;
}

LOOP_TEST(outputs_are_compared_within_the_tolerances, COUNT_OF(comparisons))
{
    const char *command = test_format("check m.onnx case.npz %s", comparisons[_i].options);

    given_onnx("m.onnx", NEGATION);
    given_npz("case.npz", test_format("x=f32[3] 1000 -inf nan; y=%s", comparisons[_i].expected));
    if (comparisons[_i].verdict) {
        assert_refused(test_format("%s >verdict", command), 1, "differ from the expected: 1");
        assert_contains(verdict(), comparisons[_i].verdict);
    } else {
        ck_assert_str_eq(output_of(command), "y: ok\n");
    }
}

TEST(integers_are_compared_exactly)
{
    given_onnx("m.onnx", "input x i64[]; y = Neg(x); output y;");
    given_npz("case.npz", "x=i64[] -9007199254740993; y=i64[] 9007199254740992");
    assert_refused("check m.onnx case.npz --atol 5 >verdict", 1, "differ");
    assert_contains(verdict(), "at []: expected 9007199254740992, got 9007199254740993");
}

TEST(an_output_that_the_data_lacks_is_said_to_be_left_out)
{
    given_onnx("m.onnx", "input x f32[1]; y = Neg(x); z = Abs(x); output y; output z;");
    given_npz("case.npz", "x=f32[1] 1; y=f32[1] -1");
    ck_assert_str_eq(output_of("check m.onnx case.npz"), "z" UNCHECKED "y: ok\n");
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

TEST(a_numbered_tensor_goes_by_its_own_name_if_the_model_has_that)
{
    given_onnx("m.onnx", "input a f32[1]; input b f32[1]; z = Neg(b); w = Neg(a);"
                         "output z; output w;");
    mkdir(test_path("set"), 0700);
    GIVEN_PROTO("set/input_0.pb", MINUS_TWO "\x42\x01\x62");
    GIVEN_PROTO("set/input_1.pb", TWO "\x42\x01\x61");
    GIVEN_PROTO("set/output_0.pb", TWO "\x42\x01q");
    GIVEN_PROTO("set/output_1.pb", MINUS_TWO);
    ck_assert_str_eq(output_of("check m.onnx set"), "z: ok\nw: ok\n");
    GIVEN_PROTO("set/output_0.pb", MINUS_TWO "\x42\x01w");
    GIVEN_PROTO("set/output_1.pb", TWO "\x42\x01z");
    ck_assert_str_eq(output_of("check m.onnx set"), "z: ok\nw: ok\n");
    assert_refused("check m.onnx set set", 2, "one at a time");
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
    assert_contains(verdict(), "2 tensors, got 1");
}

TEST(a_sequence_may_be_saved_as_run_saves_it)
{
    given_onnx("m.onnx", "input x sequence f32[N]; y = SequenceErase(x); output y;");
    given_npz("case.npz",
              "x/0=f32[1] 1; x/1=f32[2] 2 3; x/2=f32[1] 4; y/1=f32[2] 2 3; y/0=f32[1] 1");
    ck_assert_str_eq(output_of("check m.onnx case.npz"), "y: ok\n");
    given_npz("case.npz",
              "x/0=f32[1] 1; x/1=f32[2] 2 3; x/2=f32[1] 4; y/0=f32[1] 1; y/1=f32[2] 2 5");
    assert_refused("check m.onnx case.npz >verdict", 1, "differ");
    assert_contains(verdict(), "y: in tensor 1, 1 of 2 elements differ; the worst is at [1]");
}

/* ---- Inner tensors --------------------------------------------------------------------------- */

#define CHAIN                                                                                \
    "input x f32[2,2]; weight w f32[2] 1 10; product = Mul(x,w); rectified = Relu(product);" \
    "spare = Abs(x); y = Neg(rectified); output y;"
#define X "x=f32[2,2] 1 -2 3 4;"
#define PRODUCT "product=f32[2,2] 1 -20 3 40;"
#define RECTIFIED "rectified=f32[2,2] 1 0 3 40;"
#define Y "y=f32[2,2] -1 0 -3 -40;"

TEST(inner_tensors_are_compared_in_the_order_of_execution)
{
    given_onnx("m.onnx", CHAIN);
    given_npz("case.npz", Y RECTIFIED X PRODUCT);
    ck_assert_str_eq(output_of("check m.onnx case.npz"), "product: ok\nrectified: ok\ny: ok\n");
    given_npz("case.npz", X RECTIFIED);
    ck_assert_str_eq(output_of("check m.onnx case.npz"), "y" UNCHECKED "rectified: ok\n");
}

TEST(the_first_to_differ_is_named_with_its_operator_and_its_worst_element)
{
    given_onnx("m.onnx", CHAIN);
    given_npz("case.npz", "y=f32[2,2] -2 0 -9 -40; rectified=f32[2,2] 2 0 9 40;" X PRODUCT);
    assert_refused("check m.onnx case.npz >verdict", 1, "2 of 3; the first is \"rectified\"");
    assert_contains(verdict(),
                    "\nfirst to differ: rectified, made by Relu\n"
                    "2 of 4 elements differ; the worst is at [1,0]: expected 9, got 3\n");
    assert_refused("check m.onnx case.npz --outputs y,rectified >verdict", 1,
                   "the first is \"rectified\"");
}

TEST(a_name_that_the_model_lacks_fails_the_check)
{
    given_onnx("m.onnx", CHAIN);
    given_npz("case.npz", X Y "rectifeid=f32[1] 0");
    assert_refused("check m.onnx case.npz >verdict", 1, "1, such as \"rectifeid\"");
    ck_assert_str_eq(verdict(), "rectifeid: the model has no tensor of that name; "
                                "did you mean \"rectified\"?\ny: ok\n");
}

TEST(weights_and_unused_tensors_are_said_to_be_left_out)
{
    given_onnx("m.onnx", CHAIN);
    given_npz("case.npz", X Y "w=f32[1] 0; spare=f32[1] 0");
    ck_assert_str_eq(output_of("check m.onnx case.npz"),
                     "spare: not compared, since no output needs it\n"
                     "w: not compared, since it is a weight\ny: ok\n");
    given_npz("case.npz", X "w=f32[1] 0");
    assert_refused("check m.onnx case.npz >verdict", 1, "nothing was compared");
}

TEST(inner_tensors_need_the_source)
{
    given_onnx("m.onnx", CHAIN);
    given_npz("case.npz", X PRODUCT Y);
    output_of("convert m.onnx -o m.ingot");
    assert_refused("check m.ingot case.npz >verdict", 1, "inner tensors need the source");
    assert_contains(verdict(), "y: ok\n");
}

TEST(a_state_and_an_inner_sequence_are_no_obstacle)
{
    given_onnx("m.onnx",
               "input x f32[1]; input h f32[1]; a = Neg(x); s = SequenceConstruct(a,x);"
               "c = ConcatFromSequence(s) axis=0; next = Add(h,x); output c; output next;");
    given_npz("case.npz", "x=f32[1] 2; s/0=f32[1] -2; s/1=f32[1] 2; a=f32[1] -2");
    ck_assert_str_eq(output_of("check m.onnx case.npz --state next=h"),
                     "c" UNCHECKED "next" UNCHECKED "a: ok\ns: ok\n");
}

/* The median magnitude is 4, whatever the mask, so the default allows 4e-4 beside zero. */
static const struct {
    const char *near_zero;
    const char *options;
    bool agrees;
} roundings[] = {{"3e-4", "", true}, {"5e-4", "", false}, {"3e-4", "--atol 1e-7", false}};

LOOP_TEST(inner_tensors_are_allowed_the_rounding_of_their_usual_magnitude, COUNT_OF(roundings))
{
    const char *command = test_format("check m.onnx case.npz %s >verdict", roundings[_i].options);

    given_onnx("m.onnx", "input x f32[8]; a = Neg(x); y = Neg(a); output y;");
    given_npz("case.npz", test_format("x=f32[8] 4 5 6 0 1e4 1e4 1e4 3e38;"
                                      "a=f32[8] -4 -5 -6 %s -1e4 -1e4 -1e4 -3e38",
                                      roundings[_i].near_zero));
    if (roundings[_i].agrees)
        output_of(command);
    else
        assert_refused(command, 1, "the first is \"a\"");
}

/* This sigmoid is 1.4e-7. ONNX Runtime has been seen to give 0 for that. */
TEST(a_sigmoid_near_zero_may_be_as_coarse_as_other_runtimes_make_it)
{
    given_onnx("m.onnx", "input x f32[1]; a = Sigmoid(x); y = Neg(a); output y;");
    given_npz("case.npz", "x=f32[1] -15.79; a=f32[1] 0");
    ck_assert_str_eq(output_of("check m.onnx case.npz"), "y" UNCHECKED "a: ok\n");
    given_npz("case.npz", "x=f32[1] -15.79; a=f32[1] 2e-6");
    assert_refused("check m.onnx case.npz >verdict", 1, "the first is \"a\"");
}

TEST(a_first_difference_in_f16_comes_with_a_word_on_its_rounding)
{
    given_onnx("m.onnx", "input x f16[1]; a = Neg(x); y = Neg(a); output y;");
    given_npz("case.npz", "x=f16[1] 0x3c00; a=f16[1] 0xbc02");
    assert_refused("check m.onnx case.npz >verdict", 1, "the first is \"a\"");
    assert_contains(verdict(), "f16 keeps three digits");
}

/* Folding the factor into the weights rounds them: three times 2^24 - 1 and three times 2^24 - 2
 * are not 3 apart as floats. */
TEST(a_difference_that_only_a_fusion_makes_is_put_down_to_the_passes)
{
    given_onnx("m.onnx", "input x f32[1,2]; weight w f32[2,1] 16777215 16777214;"
                         "weight k f32[1] 3; sum = MatMul(x,w); y = Mul(sum,k); output y;");
    given_npz("case.npz", "x=f32[1,2] 1 -1; sum=f32[1,1] 1; y=f32[1,1] 3");
    assert_refused("check m.onnx case.npz >verdict", 1,
                   "find the pass at fault with --skip-passes");
    assert_contains(verdict(), "sum: ok\ny: ok\n\ndiffers in the model as it is: y\n");
    output_of("check m.onnx case.npz --skip-passes layers");
}
