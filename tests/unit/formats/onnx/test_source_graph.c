#include <string.h>

#include "tests/unit/formats/onnx/sources.h"

TEST(a_diamond_gives_one_result_in_all_its_orders)
{
    static const char *const nodes[] = {"a = Relu(x);", "b = Neg(a);", "c = Mul(a,a);",
                                        "d = Sub(b,c);", "y = Add(d,x);"};

    for (size_t order = 0; order < 120; order++) {
        const char *left[COUNT_OF(nodes)];
        const char *model = "input x f32[2]; output y;";
        size_t digits = order;
        memcpy(left, nodes, sizeof nodes);
        for (size_t count = COUNT_OF(nodes); count; digits /= count--) {
            model = test_format("%s%s", model, left[digits % count]);
            left[digits % count] = left[count - 1];
        }
        assert_model_gives(model, "f32[2] -1 3", "f32[2] -1 -9");
    }
}

static const struct {
    const char *statements;
    const char *words;
} faults[] = {
    {"y = Add(x,b); b = Neg(y);", "cycle: node \"y\" depends on its own output"},
    {"y = Add(x,y);", "cycle: node \"y\""},
    {"y = Neg(a); a = Neg(b); b = Neg(a);", "cycle: node \"a\""},
    {"y = Add(x,ghost);", "node \"y\" (Add): nothing defines \"ghost\""},
    {"z = Neg(x);", "output \"y\": the graph has no tensor of that name"},
    {"y = Neg(x); y = Abs(x);", "\"y\" is defined twice"},
    {"y,y = Split(x);", "\"y\" is defined twice"},
    {"y = Neg(x); x = Abs(y);", "\"x\" is defined twice"},
    {"y = Neg(x); input x f32[2];", "\"x\" is defined twice"},
    {"y = Neg(x); input y f32[2];", "\"y\" is defined twice"},
    {"y = Neg(x); weight y f32[] 1;", "\"y\" is defined twice"},
    {"weight y f32[] 1; y = Neg(x);", "\"y\" is defined twice"},
    {"y = Neg(x); input ;", "has no name"},
};

LOOP_TEST(a_fault_in_the_wiring_is_named, COUNT_OF(faults))
{
    ingot_error error;

    ASSERT_FAILS(
        try_model(test_format("input x f32[2]; %s output y;", faults[_i].statements), "", &error),
        error, INGOT_BAD_MODEL, faults[_i].words);
}

TEST(nodes_that_no_output_needs_may_be_faulty)
{
    assert_model_gives("input x f32[1]; a = Neg(b); b = Neg(a); c = Unheard(ghost); y = Neg(x);"
                       "output y;",
                       "f32[1] 1", "f32[1] -1");
}

TEST(a_name_with_a_nul_is_not_taken_for_a_shorter_one)
{
    byte_string source = onnx_from_text("input x f32[1]; x~y = Neg(x); output x~y;");
    ingot_error error;

    for (uint8_t *mark; (mark = memchr(source.data, '~', source.size));)
        *mark = 0;
    ASSERT_FAILS(try_source(source, &error), error, INGOT_BAD_MODEL, "\"x\" goes on after a NUL");
}

TEST(more_nodes_than_the_limit_are_refused)
{
    /* An IR version, an opset, and the start of a graph of 2,000,002 bytes. */
    static const uint8_t head[] = {0x08, 8, 0x42, 2, 0x10, 17, 0x3a, 0x82, 0x89, 0x7a};
    size_t size = sizeof head + 2000002;
    uint8_t *data = memcpy(test_allocate(size), head, sizeof head);
    ingot_error error;

    for (size_t at = sizeof head; at < size; at += 2)
        data[at] = 0x0a; /* an empty node */
    ASSERT_FAILS(try_source((byte_string){data, size}, &error), error, INGOT_UNSUPPORTED,
                 "1000001 nodes are over the limit of 1000000");
}
