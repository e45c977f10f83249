#include <string.h>
#include <sys/stat.h>

#include "tests/unit/support/process.h"
#include "tests/unit/tools/cli/program.h"

#define LINE(file, size, values)                                                   \
    "{\"file\":\"" file "\",\"outputs\":{\"y\":{\"type\":\"f32\",\"shape\":[" size \
    "],\"values\":[" values "]}}}\n"
#define LINE_A LINE("in/a.npy", "2", "-5.0,-7.0")
#define LINE_C LINE("in/c.npy", "3", "-1.0,null,-0.25")

static void given_folder(void)
{
    given_onnx("m.onnx", "input x f32[N]; y = Neg(x); output y;");
    ck_assert_int_eq(mkdir(test_path("in"), 0700), 0);
    given_npy("in/c.npy", "f32[3] 1 nan .25");
    given_npy("in/a.npy", "f32[2] 5 7");
    given_text("in/.hidden", "");
}

TEST(several_files_or_a_folder_give_a_line_of_json_each)
{
    given_folder();
    ck_assert_str_eq(output_of("run m.onnx in/c.npy in/a.npy"), LINE_C LINE_A);
    ck_assert_str_eq(output_of("run m.onnx in"), LINE_A LINE_C);
    ck_assert_str_eq(output_of("run m.onnx in/c.npy in/"), LINE_C LINE_A LINE_C);
    ck_assert_str_eq(output_of("run m.onnx in/a.npy --json"), LINE_A);
}

TEST(a_bad_file_fails_the_whole_and_stops_nothing)
{
    given_folder();
    given_npy("in/b.npy", "f32[2,2] 1 2 3 4");

    const char *lines = output_with_status("run m.onnx in gone.npy", 1, "2 of 4 files failed");
    assert_contains(lines, LINE_A "{\"file\":\"in/b.npy\",\"error\":\"in/b.npy: input \\\"x\\\"");
    assert_contains(lines, "\"}\n" LINE_C "{\"file\":\"gone.npy\",\"error\":\"");
}

TEST(one_archive_has_the_results_by_the_numbers_of_their_lines)
{
    given_folder();
    given_text("in/b.npy", "");
    output_with_status("run m.onnx in -o out.npz", 1, "1 of 3 files failed");
    assert_npz_is(test_read_file(test_path("out.npz")), "0/y=f32[2] -5 -7; 2/y=f32[3] -1 nan -.25");
}

TEST(a_folder_gets_a_result_for_each_file)
{
    given_folder();
    assert_contains(output_of("run m.onnx in -o new/out/"), "\"saved\":\"new/out/a.npz\"");
    ck_assert_str_eq(folder_listing(test_path("new/out")), "a.npz c.npz");
    assert_npz_is(test_read_file(test_path("new/out/a.npz")), "y=f32[2] -5 -7");
}

TEST(no_result_replaces_an_input_or_another_result)
{
    given_folder();
    given_npy("a.npy", "f32[1] 1");
    given_npz("in/d.npz", "x=f32[1] 1");
    assert_refused("run m.onnx in a.npy -o out/", 2, "would have one name in out/");
    assert_refused("run m.onnx in -o in/d.npz", 2, "-o would overwrite in/d.npz");
    output_with_status("run m.onnx in -o in", 1, "-o would overwrite in/d.npz");
    assert_refused("run m.onnx x=in/d.npz -o in/", 2, "x=in/d.npz cannot name an input");
    assert_npz_is(test_read_file(test_path("in/d.npz")), "x=f32[1] 1");
}

TEST(each_archive_in_a_folder_is_a_run_of_a_model_with_several_inputs)
{
    given_onnx("m.onnx", "input a f32[1]; input b f32[1]; y = Sub(a,b); output y;");
    ck_assert_int_eq(mkdir(test_path("in"), 0700), 0);
    given_npz("in/1.npz", "b=f32[1] 1; a=f32[1] 3");
    given_npz("in/2.npz", "a=f32[1] 9; b=f32[1] 1");
    ck_assert_str_eq(output_of("run m.onnx in"),
                     LINE("in/1.npz", "1", "2.0") LINE("in/2.npz", "1", "8.0"));
}

TEST(what_a_folder_lacks_or_hides_is_told)
{
    given_folder();
    ck_assert_int_eq(mkdir(test_path("in/more"), 0700), 0);
    assert_refused("run m.onnx in/more", 1, "in/more: the folder has no files");
    ck_assert_str_eq(output_with_remark("run m.onnx in", "subfolders are left out, 1"),
                     LINE_A LINE_C);
}

TEST(arrays_must_say_whether_they_share_their_state)
{
    given_folder();
    given_onnx("sum.onnx", "input h f32[2]; input x f32[2]; y = Add(h,x); output y;");
    assert_refused("run sum.onnx --state y=h in/a.npy in/a.npy", 2, "add --carry-state yes");
    assert_refused("run sum.onnx --state y=h in", 2, "or --carry-state no");
    ck_assert_str_eq(output_of("run sum.onnx --state y=h in/a.npy in/a.npy --carry-state no"),
                     LINE("in/a.npy", "2", "5.0,7.0") LINE("in/a.npy", "2", "5.0,7.0"));
}

TEST(a_stream_ends_at_a_piece_that_fails)
{
    given_folder();
    given_onnx("sum.onnx", "input h f32[2]; input x f32[2]; y = Add(h,x); output y;");

    const char *lines =
        output_with_status("run sum.onnx --state y=h in/a.npy gone in/a.npy --carry-state yes", 1,
                           "gone failed, and the files after it would need its state");
    ck_assert_ptr_null(strstr(lines, "10.0"));
}

TEST(a_pipe_in_a_folder_holds_nothing_up)
{
    given_folder();
    ck_assert_int_eq(mkfifo(test_path("in/b"), 0600), 0);
    ck_assert_str_eq(output_with_remark("run m.onnx in", "in/b is left out"), LINE_A LINE_C);
}

TEST(what_can_be_known_to_fail_does_so_before_the_runs)
{
    given_folder();
    assert_refused("run m.onnx in -o gone/out.npz", 1, "cannot write \"gone/out.npz\"");
    assert_refused("run m.onnx in x=in/a.npy", 2, "x=in/a.npy cannot name an input");
}

TEST(a_terminal_shows_a_bar_that_is_erased)
{
    given_folder();

    const char *screen = screen_of("run m.onnx in 2>", "");
    assert_contains(screen, test_format("\r[%24s] 0%%  0 \r", ""));
    ck_assert_str_eq(screen + strlen(screen) - 35, test_format("\r%33s\r", ""));
    ck_assert_str_eq((const char *)test_read_file(test_path("stdout")).data, LINE_A LINE_C);
}

TEST(a_full_disk_ends_the_runs)
{
    given_folder();
    assert_refused("run m.onnx in >/dev/full", 1, "standard output");
}
