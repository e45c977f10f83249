#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tests/unit/tools/cli/program.h"

#define MODEL "input x f32[N,T]; a = Neg(x); b = Abs(x); y = Add(a,b); output y;"

TEST(a_converted_model_runs_without_its_source)
{
    given_onnx("m.onnx", MODEL);
    given_npy("x.npy", "f32[1,2] -1 2");
    ck_assert_str_eq(output_of("convert m.onnx -o m.ingot"), "");
    ck_assert_int_eq(unlink(test_path("m.onnx")), 0);
    ck_assert_str_eq(output_of("run m.ingot x.npy --verify"), "y: f32[1,2]\n  2 0\n");
}

TEST(convert_fixes_sizes_and_chooses_outputs)
{
    given_onnx("m.onnx", MODEL);
    output_of("convert --dim N=2 --dim=T=3 m.onnx --outputs b,a --outputs y -o m.ingot");
    assert_contains(output_of("info m.ingot"), "input       x: f32[2,3]\n"
                                               "output      b: f32[2,3]\n"
                                               "output      a: f32[2,3]\n"
                                               "output      y: f32[2,3]\n");
}

static const struct {
    const char *arguments;
    const char *words;
} failures[] = {
    {"missing.onnx", "\"missing.onnx\": No such file"},
    {"odd.onnx", "odd.onnx: unsupported operators: Fold, my.Spindle\n"},
    {"x.npy", "x.npy: expected a table"},
    {"m.onnx --dim M=1", "no size is named \"M\""},
    {"m.onnx --outputs z", "output \"z\""},
};

LOOP_TEST(a_failed_conversion_has_exit_status_1_and_leaves_no_file, COUNT_OF(failures))
{
    given_onnx("m.onnx", MODEL);
    given_onnx("odd.onnx", "input x f32[1]; a = Fold(x); y = my.Spindle(a); output y;");
    given_npy("x.npy", "f32[1] 1");
    assert_refused(test_format("convert %s -o m.ingot", failures[_i].arguments), 1,
                   failures[_i].words);
    ck_assert_int_ne(access(test_path("m.ingot"), F_OK), 0);
}

TEST(the_recipe_of_an_embedder_is_told_in_two_columns)
{
    given_embedder("");
    ck_assert_str_eq(
        output_with_remark("convert table.npy -o m.ingot --dimensions 1 --normalize no",
                           "\ndimensions      1\nnormalized      no\n"),
        "");
    output_with_remark("convert table.npy -o m.ingot --prompt '\033c'", "\"?c\"");
}

TEST(the_file_beside_the_c_is_the_one_that_is_written_without_it)
{
    given_onnx("m.onnx", "input x f32[N,2]; y = Neg(x); output y;");
    output_with_remark("convert m.onnx --emit-c net -o free.ingot", "N is taken as 1");
    assert_contains(output_of("info free.ingot"), "x: f32[N,2]");
    output_with_remark("convert m.onnx --emit-c net -o fixed.ingot --target rv32", "flash");
    assert_contains(output_of("info fixed.ingot"), "x: f32[1,2]");
}

static const char *const unwritable[][2] = {
    {"m.onnx", "a part of the source"},
    {"net.h", "they are one file"},
    {"missing/m.ingot", "No such file"},
};

LOOP_TEST(no_c_appears_if_the_file_cannot_be_written, COUNT_OF(unwritable))
{
    given_onnx("m.onnx", "input x f32[2]; y = Neg(x); output y;");
    output_with_status(test_format("convert m.onnx --emit-c net -o %s", unwritable[_i][0]), 1,
                       unwritable[_i][1]);
    ck_assert_str_eq(folder_listing(test_folder()), "m.onnx stderr stdout");
}
