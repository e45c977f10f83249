#include <string.h>

#include "tests/unit/support/models.h"

#define MODEL                                                                                     \
    "input x f32[N,?,3]; input i i64[...]; weight w f32[3] 1 2 3; s = Mul(x,w); y = Softmax(s); " \
    "output y f32[N,?,3];"

TEST(a_model_describes_its_ports_nodes_and_sizes)
{
    byte_string converted = converted_from_text(MODEL, NULL);
    test_model opened = open_test_model(converted, NULL);
    ingot_model_info info;
    ingot_node_info node;
    ingot_port port;
    ingot_error error;

    ASSERT_OK(ingot_model_describe(opened.model, &info, &error), error);
    ck_assert(info.input_count == 2 && info.output_count == 1 && info.node_count == 2);
    ck_assert_uint_eq(info.file_bytes, converted.size);
    ck_assert_uint_eq(info.parameter_count, 3);
    ASSERT_OK(ingot_model_input(opened.model, 0, &port, &error), error);
    ck_assert_str_eq(port.name, "x");
    ck_assert(port.type == INGOT_F32 && port.rank == 3);
    ck_assert(port.shape[0] == -1 && port.shape[1] == -1 && port.shape[2] == 3);
    ck_assert_str_eq(port.symbols[0], "N");
    ck_assert(!port.symbols[1] && !port.symbols[2]);
    ASSERT_OK(ingot_model_input(opened.model, 1, &port, &error), error);
    ck_assert(port.type == INGOT_I64 && port.rank == -1);
    ASSERT_OK(ingot_model_output(opened.model, 0, &port, &error), error);
    ck_assert_str_eq(port.name, "y");
    ck_assert_str_eq(port.symbols[0], "N");
    ASSERT_OK(ingot_model_node(opened.model, 1, &node, &error), error);
    ck_assert_str_eq(node.name, "y");
    ck_assert_str_eq(node.operator_name, "softmax");
    ingot_arena_destroy(opened.arena);
}

TEST(a_model_keeps_the_sources_metadata)
{
    static const char entry[] = "\x72\x06\x0a\x01k\x12\x01v"; /* field 14, with a key and a value */
    byte_string source = onnx_from_text(MODEL);
    uint8_t *longer = memcpy(test_allocate(source.size + sizeof entry), source.data, source.size);
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_converted converted;
    ingot_model model;
    ingot_metadata found;
    ingot_error error;

    memcpy(longer + source.size, entry, sizeof entry);
    ASSERT_OK(ingot_convert_from_memory(arena, longer, source.size + strlen(entry), NULL,
                                        &converted, &error),
              error);
    ASSERT_OK(ingot_model_from_memory(arena, converted.data, converted.bytes, NULL, &model, &error),
              error);
    ASSERT_OK(ingot_model_metadata(model, 0, &found, &error), error);
    ck_assert_str_eq(found.key, "k");
    ck_assert_str_eq(found.value, "v");
    ingot_arena_destroy(arena);
}

TEST(describing_refuses_an_index_past_the_count)
{
    test_model opened = open_test_model(converted_from_text(MODEL, NULL), NULL);
    ingot_port port;
    ingot_error error;

    ASSERT_FAILS(ingot_model_input(opened.model, 2, &port, &error), error, INGOT_BAD_ARGUMENT,
                 "index 2 is out of range: there are 2");
    ck_assert_int_eq(ingot_model_output(opened.model, 1, &port, NULL), INGOT_BAD_ARGUMENT);
    ck_assert_int_eq(ingot_model_node(opened.model, 2, &(ingot_node_info){0}, NULL),
                     INGOT_BAD_ARGUMENT);
    ck_assert_int_eq(ingot_model_metadata(opened.model, 0, &(ingot_metadata){0}, NULL),
                     INGOT_BAD_ARGUMENT);
    ck_assert_int_eq(ingot_model_describe(opened.model, NULL, NULL), INGOT_BAD_ARGUMENT);
    ingot_arena_destroy(opened.arena);
}
