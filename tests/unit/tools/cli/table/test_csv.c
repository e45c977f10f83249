#include "tests/unit/tools/cli/data/echo.h"

#define CLEAN "f32[2,3] 1.5 -2 1234.25  4 .5 6"

static const char *const spellings[] = {
    "1.5,-2,1234.25\n4,0.5,6",
    "\uFEFF1.5,-2,1234.25\r\n4,0.5,6\r\n\x1a",
    "1.5,-2,1234.25\r4,0.5,6\r",
    "\n1.5, -2,\t1234.25 \n,,\n \n4, .5, +6.\n\n",
    "BMI,ID3,x1\n1.5,-2,1234.25\n4,0.5,6\n",
    "Results of 2024\n\nExported,2024-01-05\nRows,2,of them\na,b,c\n1.5,-2,1234.25\n4,0.5,6\n",
    "[draft] Results,,\n1.5,-2,1234.25\n4,0.5,6\n",
    "\"a, \"\"b\"\"\",\"two\nlines\",größe\n1.5,-2,1234.25\n4,0.5,6\n",
    "\"1.5\",\"-2\",\"1,234.25\"\n\"4\",\"0.5\",\"6\"\n",
    "a;b;c\n1,5;-2;1234,25\n4;0,5;6\n",
    "1,5;\u22122;1.234,25;\n4;0,5;6;\n",
    "1,5;-2;1\u00A0234,25\n4;5E-01;6\u00A0\n",
    "1.5;-2;1'234.25\n4;0.5;6\n",
    "\"1,5\",-2,\"1234,25\"\n4,\"0,5\",6\n",
    "sep=:\r\n1.5:-2:1234.25\r\n4:0.5:6\r\n",
    "first one\tb\tc\n1,5\t-2\t1234,25\n4\t0,5\t6\n",
    "1.5|-2|1234.25\n4|0.5|6\n",
    "# 2 rows\n  1.5e0   -2 1234.25\n# more\n4\t0.5  6  \n",
    "1,5 -2 1234,25\n4 0,5 6\n",
    ",,\n,a,b,c\n,1.5,-2,1234.25\n,4,0.5,6\n",
    ",a,b,c\n0,1.5,-2,1234.25\n1,4,0.5,6\n",
    ",0,1,2\n7,1.5,-2,1234.25\n3,4,0.5,6\n",
    "\"\";\"a\";\"b\";\"c\"\n\"row one\";1,5;-2;1234,25\n\"1.2\";4;0,5;6\n",
};

LOOP_TEST(a_table_as_people_save_it_is_the_clean_one, COUNT_OF(spellings))
{
    given_text("t.csv", spellings[_i]);
    assert_read_as("f32[N,M]", "t.csv", CLEAN, NULL);
}

TEST(utf16_is_decoded)
{
    GIVEN_BYTES("t.txt", "\xff\xfe"
                         "a\0\t\0b\0\r\0\n\0001\0\t\0002\0\r\0\n\0");
    assert_read_as("f32[N,M]", "t.txt", "f32[1,2] 1 2", NULL);
}

TEST(another_encoding_must_be_named)
{
    given_text("t.csv", "a;b\n1;2\n1\xA0"
                        "234,5;2\n");
    assert_not_read("f32[N,M]", "t.csv", "t.csv: line 3 is not valid UTF-8; name the encoding");
    assert_read_as("f32[N,M]", "t.csv --encoding cp1252", "f32[2,2] 1 2 1234.5 2", NULL);
    GIVEN_BYTES("t.json", "[\0001\0]\0");
    assert_not_read("f32[N]", "t.json", "line 1 has a NUL; name the encoding");
    assert_read_as("f32[N]", "t.json --encoding UTF-16LE", "f32[1] 1", NULL);
}

static const struct {
    const char *text;
    const char *port;
    const char *options;
    const char *tensor;
} readings[] = {
    {"7\n", "i64[]", "", "i64[] 7"},
    {"1,2,3", "f32[N]", "", "f32[3] 1 2 3"},
    {"height\n1\n2\n3", "f32[N]", "", "f32[3] 1 2 3"},
    {"1\n2\n3", "f32[N,1]", "", "f32[3,1] 1 2 3"},
    {"1\n2\n3", "f32[N,3]", "", "f32[1,3] 1 2 3"},
    {"1,2\n3,4", "f32[N,2]", "", "f32[2,2] 1 2 3 4"},
    {"1,2\n3,4", "f32[1,2,2,1]", "", "f32[1,2,2,1] 1 2 3 4"},
    {"1,2,3,4\n5,6,7,8", "f32[N,1,2,2]", "", "f32[2,1,2,2] 1 2 3 4 5 6 7 8"},
    {"1,2\n3,4\n5,6", "f32[N,T,2]", "", "f32[1,3,2] 1 2 3 4 5 6"},
    {"-Inf,TRUE,false", "f32[3]", "", "f32[3] -inf 1 0"},
    {"9007199254740993,-9223372036854775808,2.0,1e3", "i64[4]", "",
     "i64[4] 9007199254740993 -9223372036854775808 2 1000"},
    {"1,125;2,25", "f32[2]", "", "f32[2] 1.125 2.25"},
    {"1.125;2", "f32[2]", "--decimal point", "f32[2] 1.125 2"},
    {"1.125;2", "f32[2]", "--decimal comma", "f32[2] 1125 2"},
    {"1,5\n2\n3,25", "f32[N]", "--decimal comma", "f32[3] 1.5 2 3.25"},
    {"1 234,5\t2 000\n3 000\t4 000,25", "f32[N,M]", "", "f32[2,2] 1234.5 2000 3000 4000.25"},
    {"100\t200\n1 2", "f32[N,M]", "", "f32[2,2] 100 200 1 2"},
    {"A long title here\n1 2 \n3 4 \n", "f32[N,2]", "", "f32[2,2] 1 2 3 4"},
    {"0,1\n0.5,1.5", "f32[2,2]", "", "f32[2,2] 0 1 .5 1.5"},
    {"x1\n1\n# note\n2\n\n", "f32[N]", "", "f32[2] 1 2"},
    {"2019,2020\n1.5,2", "f32[N,2]", "--skip-lines 1", "f32[1,2] 1.5 2"},
    {"Run 7\n,2019,2020\nrain,1.5,2", "f32[N,2]", "--skip-lines 2", "f32[1,2] 1.5 2"},
};

LOOP_TEST(a_table_takes_its_inputs_shape, COUNT_OF(readings))
{
    given_text("t.csv", readings[_i].text);
    assert_read_as(readings[_i].port, test_format("t.csv %s", readings[_i].options),
                   readings[_i].tensor, NULL);
}

static const struct {
    const char *text;
    const char *port;
    const char *option;
    const char *tensor;
} doubts[] = {
    {"height\n1,5", "f32[N]", "--decimal comma", "f32[1] 1.5"},
    {"1,5\n3,25", "f32[N,M]", "--decimal point", "f32[2,2] 1 5 3 25"},
    {"1,125;2,250", "f32[2]", "--decimal comma", "f32[2] 1.125 2.25"},
    {"1,125;2,250", "f32[2]", "--decimal point", "f32[2] 1125 2250"},
    {"\"a\" \"b\"\n\"1\" 5 6", "f32[N,M]", "--skip-lines 1", "f32[1,3] 1 5 6"},
    {"a,b\n\"1,2\"\n\"3,4\"", "f64[N,2]", "--skip-lines 1", "f64[1,2] 1.2 3.4"},
    {"0,1\n0.5,1.5", "f32[N,2]", "--skip-lines 1", "f32[1,2] .5 1.5"},
    {"0,1\n0.5,1.5", "f32[N,2]", "--skip-lines 0", "f32[2,2] 0 1 .5 1.5"},
    {"0,1\n5,6", "f32[1,2]", "--skip-lines 1", "f32[1,2] 5 6"},
    {"\n0,1\n5,6", "f32[N,2]", "--skip-lines 2", "f32[1,2] 5 6"},
    {"0\n5\n6", "i64[N]", "--skip-lines 1", "i64[2] 5 6"},
    {"a\nmissing\n2", "f32[N]", "--skip-lines 2", "f32[1] 2"},
    {"a,b\ncm,kg\n1.5,2", "f32[N,2]", "--skip-lines 2", "f32[1,2] 1.5 2"},
    {"O.5\n2", "f32[N]", "--skip-lines 1", "f32[1] 2"},
    {"a\n1\n\"\"\n2\n\n", "f32[N]", "--skip-empty-rows", "f32[2] 1 2"},
    {"\"\"\n1\n2", "f32[N]", "--skip-empty-rows", "f32[2] 1 2"},
    {"a\n1\n2\n\"\"\n", "f32[N]", "--skip-empty-rows", "f32[2] 1 2"},
    {"a\n\n1\n2", "f32[N]", "--skip-empty-rows", "f32[2] 1 2"},
};

LOOP_TEST(a_table_with_two_readings_is_refused_with_the_option_that_decides, COUNT_OF(doubts))
{
    given_text("t.csv", doubts[_i].text);
    assert_not_read(doubts[_i].port, "t.csv", doubts[_i].option);
    assert_read_as(doubts[_i].port, test_format("t.csv %s", doubts[_i].option), doubts[_i].tensor,
                   NULL);
}

static const struct {
    const char *text;
    const char *port;
    const char *words;
} faults[] = {
    {"1,2o,3\n4,5,6", "f32[N,3]", "t.csv: line 1, column 2: \"2o\" is not a number"},
    {"x,2,3\n4,5,6", "f32[N,3]", "line 1, column 1: \"x\" is not a number"},
    {"a,b,c\n1,x,y\n4,5,6", "f32[N,3]", "line 2, column 2: \"x\""},
    {"a,b\n1,x\nc,d,e\n4,5", "f32[N,2]", "line 2, column 2: \"x\""},
    {"Report,2024\na,b\n1,x\n3,4", "f32[N,2]", "line 3, column 2: \"x\""},
    {"1..5\n2", "f32[N]", "line 1, column 1: \"1..5\""},
    {"a,b\n5%,6%\n1,2", "f32[N,2]", "line 2, column 1: \"5%\""},
    {"\uFF11\n2", "f32[N]", "line 1, column 1"},
    {"NA,NA\n1,2", "f32[N,2]", "line 1, column 1: \"NA\""},
    {"1,2\n#N/A,3", "f32[N,2]", "line 2, column 1: \"#N/A\""},
    {"1;2;3\n4,5,6\n7,8,9", "f32[N,3]", "line 1, column 1: \"1;2;3\""},
    {"\"a\nb\",c\r\n\r\n1,2\r\nTotal,2", "f32[N,2]", "line 5, column 1: \"Total\""},
    {"1,,3", "f32[N,M]", "line 1, column 2: the cell is empty"},
    {",2,3\n4,5,6", "f32[N,M]", "line 1, column 1: the cell is empty"},
    {"a,b,c\n1,2,\n3,4,", "f32[N,M]", "line 2, column 3: the cell is empty"},
    {"a,b,c\n,2,3", "f32[N,M]", "line 2, column 1: the cell is empty"},
    {"a;b\n1;\n2;", "f32[N,2]", "line 2, column 2: the cell is empty"},
    {"1,2,3\n4,5", "f32[N,M]", "line 2 has 2 columns, but line 1 has 3"},
    {"1,2\n4,5,6", "f32[N,M]", "line 2 has 3 columns, but line 1 has 2"},
    {"1.125;2", "f32[2]", "line 1, column 1: \"1.125\" may have decimals or thousands"},
    {"2\t1,125", "f32[2]", "line 1, column 2: \"1,125\" may have decimals or thousands"},
    {"1,5;2\n2.5;3", "f32[N,2]", "\"2.5\" is not a number with a decimal comma, which line 1 has"},
    {"1,5\n2,5", "f32[N,1]", "add --decimal comma"},
    {"1\n2,5", "f32[N]", "add --decimal comma"},
    {"1,2,3\n4,5,6", "f32[1,3]",
     "2 rows of 3 numbers, but \"x\" is f32[1,3], which takes 3 in all"},
    {"1,2,3\n4,5,6", "f32[N,2]", "which takes 2 for each step along axis 0"},
    {"1,2,3,4", "f32[N,2]", "it has 4 numbers"},
    {"1,2,3\n4,5,6", "f32[3,2]", "whose rows have another length"},
    {"1,2,3\n4,5,6", "f32[N]", "it has 2 rows of 3 numbers"},
    {"1,2,3", "f32[N,3,H,W]", "for so many free sizes"},
    {"1,2.5", "i32[2]", "line 1, column 2: 2.5 does not fit \"x\", whose type is i32"},
    {"-9223372036854775809", "i64[1]", "-9223372036854775809 does not fit"},
    {"1e999", "f64[1]", "1e999 does not fit"},
    {"Entry not found", "f32[N]", "no row of numbers; line 1 starts with \"Entry not found\""},
    {"\n,,\n", "f32[N]", "the file is empty"},
};

LOOP_TEST(a_fault_is_named_with_its_line, COUNT_OF(faults))
{
    given_text("t.csv", faults[_i].text);
    assert_not_read(faults[_i].port, "t.csv", faults[_i].words);
}
