#include "tests/unit/tools/cli/data/echo.h"

#define CLEAN "f32[2,2] 1.5 -2  3 4"

static const char *const spellings[] = {
    "a,b\n1.5,-2\n3,4\n",
    "B,A\n-2,1.5\n4,3",
    "A,b,a\n0,-2,1.5\n0,4,3",
    "b,a\r\n-2,1.5\r\n4,3",
    "id,b,note,a\n7,-2,1 2 3 4 5,1.5\nK8,4,\"x, \"\"y\"\"\nz\",3\n",
    "\uFEFFb;\"a\";price\n-2;1,5;1.25\n4;3;\n",
    "Results of 2024\n\nnote\t a \tb\t\nit's, well\t1.5\t-2\t\n\t\t\t\n\t3\t4\t\n",
    ",b,a\n0,-2,1.5\n1,4,3\n",
    "2019,b,2020,a\n0,-2,0,1.5\n0,4,0,3\n",
    "sep=:\nb:a\n-2:1.5\n4:3\n",
    "b  a\n-2  1.5 \n# a comment\n4 3\n",
    "# b,a\n-2,1.5\n4,3\n",
    "# b a\n-2 1.5\n4 3\n",
    "b,a\n-2,1.5,\n4,3,\n",
    "tag,b,a\n\"# 1\",-2,1.5\n#2,4,3\n",
};

LOOP_TEST(columns_go_by_name_and_the_rest_are_left_out, COUNT_OF(spellings))
{
    given_text("t.csv", spellings[_i]);
    assert_read_as("f32[N,2]", "t.csv --columns a,b", CLEAN, NULL);
}

static const char *const faults[][2] = {
    {"a,c\n1,2", "line 1 has no column \"b\""},
    {"b,B,A\n1,2,3", "line 1 has 2 columns named \"b\""},
    {"x,y\n1,2", "line 1 has no column \"a\""},
    {"1,2\n3,4", "it has no header"},
    {"a,b,a\n1,2,3", "line 1 has 2 columns named \"a\""},
    {"a,b\n", "no row under the header"},
    {"id,b,a\nx,1,2\ny,,3", "line 3, column 2: the cell is empty"},
    {"id,b,a\nx,cm,kg\ny,2,3", "line 2, column 3: \"kg\" is not a number"},
    {"id,b,a\nx,1,2\ny,7,2,3", "line 3 has 4 columns, but line 1 has 3"},
    {"id,b,a,note\nx,1,2,\ny,7,2,3,", "line 3 has 5 columns, but line 2 has 4"},
    {"id,b,a,note\ny,7,2,3,\nx,1,2,", "line 3 has 4 columns, but line 2 has 5"},
    {"id,b,a,c\nx,1,2,3\n1,2,3", "line 3 has 3 columns, but line 1 has 4"},
    {"id,b,a\n# 1,1,2\ny,2,3", "line 2 may be a comment or a row"},
};

LOOP_TEST(a_column_that_is_missing_or_may_have_shifted_is_refused, COUNT_OF(faults))
{
    given_text("t.csv", faults[_i][0]);
    assert_not_read("f32[N,2]", "t.csv --columns a,b", faults[_i][1]);
}

TEST(a_mistyped_name_gets_a_suggestion_and_names_may_differ_in_case_alone)
{
    given_text("t.csv", "length,widht,X\n1,2,3");
    assert_not_read("f32[N,2]", "t.csv --columns length,width", "did you mean \"widht\"?");
    assert_not_read("f32[N,2]", "t.csv --columns x,X", "line 1 has no column \"x\"");
}

TEST(a_row_of_units_can_be_skipped)
{
    given_text("t.csv", "b,a\ncm,kg\n-2,1.5\n4,3");
    assert_read_as("f32[N,2]", "t.csv --columns a --columns b --skip-lines 2", CLEAN, NULL);
}

TEST(stored_names_serve_each_command_and_given_ones_replace_them)
{
    given_onnx("m.onnx", "input x f32[N,2]; y = Neg(x); output y;");
    given_text("t.csv", "id,größe,\"w, kg\"\nk1,1,2\n");
    given_text("bare.csv", "2,1");
    given_text("y.csv", "p,q\n-2,-1");
    output_of("convert m.onnx -o m.ingot --columns 'w\\, kg,größe'");
    assert_contains(output_of("info m.ingot"), "ingot.columns: w\\, kg,größe\n");
    ck_assert_str_eq(output_of("run m.ingot t.csv"), "y: f32[1,2]\n  -2 -1\n");
    ck_assert_str_eq(output_of("run m.ingot bare.csv"), "y: f32[1,2]\n  -2 -1\n");
    ck_assert_str_eq(output_of("run m.ingot y.csv --columns q,p"), "y: f32[1,2]\n  1 2\n");
    ck_assert_str_eq(output_of("check m.ingot t.csv y=y.csv"), "y: ok\n");
    output_of("bench m.ingot t.csv --runs 1");
    assert_refused("run m.ingot y.csv", 1, "line 1 has no column \"w, kg\"");
}

TEST(a_table_for_another_input_goes_by_position)
{
    given_onnx("m.onnx", "input x f32[N,2]; input k f32[1]; y = Mul(x,k); output y;");
    given_text("t.csv", "b,a\n1,2\n");
    given_text("k.csv", "factor\n10\n");
    ck_assert_str_eq(output_of("run m.onnx t.csv k.csv --columns a,b"), "y: f32[1,2]\n  20 10\n");
    assert_refused("run m.onnx t.csv k.csv --columns c,d", 1, "t.csv: line 1 has no column \"c\"");
}

TEST(names_that_cannot_serve_are_refused_at_once)
{
    given_onnx("m.onnx", "input x f32[N,2]; output x;");
    assert_refused("convert m.onnx -o m.ingot --columns a,a", 2, "\"a\" is named twice");
    assert_refused("convert m.onnx -o m.ingot --columns a,", 2, "column 2 has no name");
    assert_refused("convert m.onnx -o m.ingot --columns a,b,c", 1, "no input takes rows of that");
}

TEST(a_text_column_with_no_names_given_points_to_the_option)
{
    given_text("t.csv", "id,a,b\nk1,1,2\n");
    assert_not_read("f32[N,2]", "t.csv", "--columns");
}
