#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/unit/support/process.h"
#include "tests/unit/tools/cli/program.h"
#include "tools/cli/embed/saved_vectors.h"

#define SEARCH "search m.ingot texts cat --vectors saved.npy"

enum { HEADER_BYTES = 128 };

static void given_saved_texts(const char *texts)
{
    given_embedder("--normalize no");
    given_text("texts", texts);
    output_of("embed m.ingot texts -o saved.npy");
    test_save_seed(test_read_file(test_path("saved.npy")), "input");
}

TEST(an_edit_in_the_middle_of_many_lines_is_found)
{
    given_saved_texts(dogs_with(0, ""));
    given_text("texts", dogs_with(5555, "cat\n"));
    ck_assert_str_eq(output_with_remark(SEARCH " --top 1", "lacks 1 of 10000 lines"),
                     "1.0000\t5555\tcat\n");
}

static const struct {
    const char *texts;
    const char *best;
    const char *remark;
} edits[] = {
    {"dog\né\nask\ncat\n", "1.0000\t4\tcat\n", "lacks 1 of 4"},
    {"cat\ncat dog\ndog\né\nask\n", "1.0000\t1\tcat\n", "lacks 2 of 5"},
    {"dog\ncat dog\nask\ncat\n", "1.0000\t4\tcat\n", "lacks 2 of 4"},
    {"é\nask\ndog\né\n", "0.6000\t1\té\n", NULL},
    {"ask\n", "-1.0000\t1\task\n", NULL},
    {"\uFEFFdog\r\né\r\nask", "0.6000\t2\té\n", NULL},
};

LOOP_TEST(only_new_lines_are_embedded_and_an_update_is_as_from_scratch, COUNT_OF(edits))
{
    given_saved_texts("dog\né\nask\n");
    given_text("texts", edits[_i].texts);
    ck_assert_str_eq(edits[_i].remark ? output_with_remark(SEARCH " --top 1", edits[_i].remark)
                                      : output_of(SEARCH " --top 1"),
                     edits[_i].best);
    output_of("embed m.ingot texts -o saved.npy");
    output_of("embed m.ingot texts -o fresh.npy && cmp saved.npy fresh.npy");
    ck_assert_str_eq(folder_listing(test_folder()), "fresh.npy m.ingot saved.npy stderr stdout "
                                                    "table.npy texts tokenizer.json");
}

/* Gives the only line, "cat", a vector that the model never would. */
static void given_altered_vector(bool has_its_record)
{
    float vector[] = {0, 7};
    row_record record = record_row((ingot_text){.data = "cat", .bytes = 3}, vector, 2, false);

    given_saved_texts("cat\n");

    byte_string file = test_read_file(test_path("saved.npy"));
    memcpy(file.data + HEADER_BYTES, vector, sizeof vector);
    if (has_its_record)
        memcpy(file.data + HEADER_BYTES + sizeof vector, &record, sizeof record);
    test_write_file(test_path("saved.npy"), file);
    given_text("texts", "dog\ncat\n");
}

static const char *const updates[][2] = {
    {"m.ingot", "f32[2,2] 0 1 0 7"},
    {"m.ingot --threads 2", "f32[2,2] 0 1 0 7"},
    {"m.ingot --prompt 'ask '", "f32[2,2] -.5 .5 0 0"},
    {"m.ingot --query --query-prompt 'ask '", "f32[2,2] -.5 .5 0 0"},
    {"table.npy --normalize yes", "f32[2,2] 0 1 1 0"},
    {"table.npy --normalize no --weights f16", "f32[2,2] 0 1 1 0"},
    {"table.npy --normalize no --dimensions 1", "f32[2,1] 0 1"},
};

LOOP_TEST(an_update_reuses_only_what_the_same_model_and_prompt_made, COUNT_OF(updates))
{
    given_altered_vector(true);
    output_of(test_format("embed %s texts -o saved.npy", updates[_i][0]));
    assert_npy_is(test_read_file(test_path("saved.npy")), updates[_i][1]);
}

TEST(a_vector_that_was_changed_in_place_is_not_reused)
{
    given_altered_vector(false);
    ck_assert_str_eq(output_with_remark(SEARCH " --top 1", "lacks 2 of 2"), "1.0000\t2\tcat\n");
    output_of("embed m.ingot texts -o saved.npy");
    assert_npy_is(test_read_file(test_path("saved.npy")), "f32[2,2] 0 1 1 0");
}

TEST(an_update_still_counts_the_texts_that_were_cut)
{
    given_embedder("--max-tokens 1");
    given_text("texts", "cat dog\ncat\n");
    for (int round = 0; round < 2; round++)
        output_with_remark("embed m.ingot texts -o saved.npy", "1 of 2 texts cut");
}

TEST(vectors_of_another_model_or_prompt_or_with_a_damaged_record_are_not_used)
{
    given_saved_texts("dog\n");
    ck_assert_str_eq(output_with_remark(SEARCH " --prompt 'cat ' --query-prompt ''", "or prompt"),
                     "0.7071\t1\tdog\n");
    output_with_remark("search table.npy texts cat --vectors saved.npy --normalize yes",
                       "another model");

    byte_string file = test_read_file(test_path("saved.npy"));
    test_write_file(test_path("saved.npy"), (byte_string){file.data, file.size - 1});
    ck_assert_str_eq(output_with_remark(SEARCH, "damaged"), "0.0000\t1\tdog\n");
}

/* The layout is a released one. These are XXH64's published sum of nothing, and the magic. */
TEST(the_records_and_the_stamp_follow_the_array)
{
    static const char empty_sum[] = "\x99\xE9\xD8\x51\x37\xDB\x46\xEF";

    given_saved_texts("\n");

    byte_string file = test_read_file(test_path("saved.npy"));
    ck_assert_uint_eq(file.size, HEADER_BYTES + 8 + 16 + 32);
    ck_assert_mem_eq(file.data + HEADER_BYTES + 8, empty_sum, 8);
    ck_assert_mem_eq(file.data + file.size - 24, empty_sum, 8);
    ck_assert_mem_eq(file.data + file.size - 8, "INGOTVC1", 8);
}

/* ---- Bare arrays, as release 1.0 saved them -------------------------------------------------- */

static void given_time(const char *name, long seconds, long nanoseconds)
{
    struct timespec times[] = {{seconds, nanoseconds}, {seconds, nanoseconds}};

    ck_assert_int_eq(utimensat(AT_FDCWD, test_path(name), times, 0), 0);
}

static void given_bare_array(const char *array)
{
    given_embedder("--normalize no");
    given_text("texts", "dog\n");
    given_npy("saved.npy", array);
    given_time("texts", 1000000, 0);
    given_time("saved.npy", 1000000, 0);
}

TEST(a_bare_array_is_trusted_only_if_the_text_is_no_newer)
{
    given_bare_array("f32[1,2] .0005 1");
    ck_assert_str_eq(output_of(SEARCH), "0.0005\t1\tdog\n");
    ck_assert_str_eq(
        output_with_remark("search m.ingot - cat --vectors saved.npy <texts", "may be newer"),
        "0.0000\t1\tdog\n");
    given_time("texts", 1000000, 500000000);
    ck_assert_str_eq(output_with_remark(SEARCH, "may be newer"), "0.0000\t1\tdog\n");
}

static const char *const strangers[] = {"f32[0,2]",      "f32[2,2] 0 1 1 0", "f32[1,2] 1 0",
                                        "f32[1,2] .1 1", "f32[1,2] 0 2",     "f32[1,2] nan 1"};

LOOP_TEST(a_bare_array_of_other_vectors_is_not_used, COUNT_OF(strangers))
{
    given_bare_array(strangers[_i]);
    ck_assert_str_eq(output_with_remark(SEARCH, "made from other lines"), "0.0000\t1\tdog\n");
}

static const char *const wrong_arrays[][2] = {
    {"f32[1,3] 1 0 0", "saved.npy: expected this model's f32[lines,2], got f32[1,3]"},
    {"f64[1,2] 1 0", "got f64[1,2]"},
    {"f32[2] 1 0", "got f32[2]"},
};

LOOP_TEST(a_file_of_another_kind_is_refused, COUNT_OF(wrong_arrays))
{
    given_bare_array(wrong_arrays[_i][0]);
    assert_refused(SEARCH, 1, wrong_arrays[_i][1]);
    assert_refused("search m.ingot texts cat --vectors texts", 1, "texts: not a .npy file");
}
