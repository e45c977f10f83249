#include "tests/unit/tools/cli/program.h"

#define RANKED "y: f32[1,3]\n  1\t9\tsea lion\n  2\t4\tñu\n  0\t1\tcat\n"

static void given_classifier(void)
{
    given_onnx("m.onnx", "input x f32[1,3]; y = Relu(x); output y;");
    given_npy("x.npy", "f32[1,3] 1 9 4");
}

static const char *const label_files[] = {
    "cat\nsea lion\nñu\n",
    "cat\nsea lion\nñu",
    "\357\273\277cat\r\n sea lion\t\r\nñu\r\n\r\n \r\n",
};

LOOP_TEST(labels_are_stored_or_given_to_a_run, COUNT_OF(label_files))
{
    given_classifier();
    given_text("names", label_files[_i]);
    output_of("convert m.onnx -o bare.ingot");
    output_of("convert m.onnx -o named.ingot --labels names");
    ck_assert_str_eq(output_of("run named.ingot x.npy"), RANKED);
    ck_assert_str_eq(output_of("run bare.ingot x.npy --labels names"), RANKED);
    ck_assert_str_eq(output_of("run m.onnx x.npy --labels names"), RANKED);
}

TEST(labels_are_read_in_the_encoding_that_is_named)
{
    given_classifier();
    given_text("names", "cat\nsea lion\n\xF1u\n");
    output_of("convert m.onnx -o named.ingot --labels names --encoding WINDOWS-1252");
    ck_assert_str_eq(output_of("run named.ingot x.npy"), RANKED);
}

TEST(given_labels_replace_stored_ones_and_stay_plain_text)
{
    given_classifier();
    given_text("old", "a\nb\nc\n");
    given_text("new", "a\n\"\\\033[2J\nc\n");
    output_of("convert m.onnx -o m.ingot --labels old");
    ck_assert_str_eq(output_of("run m.ingot x.npy --labels new --top 1"),
                     "y: f32[1,3]\n  1\t9\t\"\\?[2J\n");
    assert_contains(
        output_of("run m.ingot x.npy --labels new --top 1 --json"),
        "\"top\":[{\"row\":0,\"index\":1,\"value\":9.0,\"label\":\"\\\"\\\\\\u001b[2J\"}]}}}\n");
}

static const struct {
    const char *text;
    const char *words;
} bad_labels[] = {
    {"", "names: the file has no labels"},
    {"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "a Git LFS pointer"},
    {"\n<!DOCTYPE html>\n<html></html>\n", "names is an HTML page"},
    {"a\n", "there are 1 labels, and no output has as many places: \"y\" has 3"},
    {"background\na\nb\nc\n", "a class for the background"},
    {"a\n\xe9\nc\n", "names: line 2 is not valid UTF-8; name the encoding, as in --encoding"},
};

LOOP_TEST(labels_that_do_not_fit_are_refused, COUNT_OF(bad_labels))
{
    given_classifier();
    given_text("names", bad_labels[_i].text);
    output_of("convert m.onnx -o m.ingot");
    assert_refused("convert m.onnx -o other.ingot --labels names", 1, bad_labels[_i].words);
    assert_refused("run m.ingot x.npy --labels names", 1, bad_labels[_i].words);
}
