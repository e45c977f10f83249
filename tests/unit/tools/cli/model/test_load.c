#include "tests/unit/tools/cli/program.h"

#define PLUGIN " --plugin \"$BUILD/example-plugin.so\""
#define RESULT "y: f32[4]\n  2 -1 2 3\nlow: f32[4]\n  -2 1 0 0\n"

static void given_custom_model(void)
{
    given_onnx("m.onnx", "input x f32[N]; low,high = example.Partition(x) pivot=1.5;"
                         "y = Sub(high,low); output y; output low;");
    given_npy("x.npy", "f32[4] -2 1 2 3");
}

TEST(a_plugin_supplies_an_operator_with_two_outputs)
{
    given_custom_model();
    ck_assert_str_eq(output_of("run m.onnx x.npy" PLUGIN), RESULT);
    output_of("convert m.onnx -o m.ingot --allow-custom");
    ck_assert_str_eq(output_of("run m.ingot x.npy" PLUGIN PLUGIN), RESULT);
    assert_contains(output_of("bench m.ingot --dim N=9999 --runs 1 --profile" PLUGIN),
                    "example.Partition  low\n");
}

TEST(a_model_without_its_plugin_is_described_but_not_run)
{
    given_custom_model();
    output_of("convert m.onnx -o m.ingot --allow-custom");
    assert_contains(output_of("info m.ingot"), "1 example.Partition");
    assert_refused("run m.ingot x.npy", 1, "not supplied: \"example.Partition\"");
}

TEST(a_plugins_refusal_reaches_the_user)
{
    given_onnx("m.onnx", "weight x i32[1] 1; a,b = example.Partition(x); output a;");
    assert_refused("run m.onnx" PLUGIN, 1, "its input must be f32");
}

TEST(what_is_no_plugin_is_refused)
{
    given_custom_model();
    assert_refused("run m.onnx x.npy --plugin x.npy", 1, "cannot load the plug-in: ./x.npy");
    assert_refused("run m.onnx x.npy --plugin \"$BUILD/libingot.so\"", 1,
                   "does not export ingot_plugin_v1");
}

TEST(a_converted_model_is_known_by_its_contents_and_its_damage_is_named)
{
    byte_string file = converted_from_text("weight w u8[2] 1 2; output w;", NULL);

    file.data[file.size - 1] = 9;
    test_write_file(test_path("model"), file);
    ck_assert_str_eq(output_of("run model"), "w: u8[2]\n  1 9\n");
    assert_refused("run model --verify", 1, "model: damaged: the weights");
    test_write_file(test_path("cut.ingot"), (byte_string){file.data, 4});
    assert_refused("info cut.ingot", 1, "cut.ingot: truncated");
}
