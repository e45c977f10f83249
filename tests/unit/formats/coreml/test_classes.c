#include "tests/unit/formats/coreml/messages.h"
#include "tests/unit/tools/cli/program.h"

#define CLASSIFIER(labels)                                                                     \
    MODEL("1" FLOATS("x", "1:3") "10{1:'p' 3{6{}}} 10{1:'best' 3{3{}}} 11:'best' 12:'p'"       \
                                 "100{1:'Sorts fruit' 3:'A grower' 4:'MIT' 100{1:'k' 2:'v'}}", \
          "403{" COPY("x", "scores") labels "}")

#define FRUIT CLASSIFIER("100{1:'fig' 1:'plum' 1:'lime'}")

TEST(a_class_is_an_index_of_the_labels_or_else_its_own_number)
{
    assert_core_ml_gives(FRUIT, "f32[3] 0.25 0.75 0", "f32[3] 0.25 0.75 0; i64[] 1");
    assert_core_ml_gives(CLASSIFIER("101{1:10 1:-20 1:30}"), "f32[3] 0 1 0",
                         "f32[3] 0 1 0; i64[] -20");
}

TEST(labels_come_through_the_interface)
{
    test_model opened = open_test_model(converted_core_ml(FRUIT, NULL), NULL);
    const char *label = NULL;
    ingot_port port;
    ingot_error error;

    ASSERT_OK(ingot_model_output(opened.model, 1, &port, &error), error);
    ck_assert(port.flags == INGOT_PORT_CLASS && port.label_count == 3);
    ASSERT_OK(ingot_model_label(opened.model, 0, 2, &label, &error), error);
    ck_assert_str_eq(label, "lime");
    ASSERT_FAILS(ingot_model_label(opened.model, 0, 3, &label, &error), error, INGOT_BAD_ARGUMENT,
                 "3 labels");
    ingot_arena_destroy(opened.arena);
}

TEST(the_program_prints_labels_and_what_the_model_says_of_itself)
{
    test_write_file(test_path("m.mlmodel"), message_from_text(FRUIT));
    given_npy("x.npy", "f32[3] 0.25 0.75 0");
    ck_assert_str_eq(output_of("run m.mlmodel x.npy --top 2"),
                     "p: f32[3]\n  1\t0.75\tplum\n  0\t0.25\tfig\nbest: i64[]\n  1\tplum\n");
    assert_contains(output_of("info m.mlmodel --json"),
                    "\"labels\": [\"fig\", \"plum\", \"lime\"]");
    assert_contains(output_of("info m.mlmodel"),
                    "description: Sorts fruit\nmetadata    author: A grower\n"
                    "metadata    license: MIT\nmetadata    k: v\n");
}

TEST(labels_that_do_not_suit_the_scores_are_refused)
{
    ingot_error error;

    ASSERT_FAILS(try_core_ml(CLASSIFIER("100{1:'a' 1:'b'}"), NULL, &error), error, INGOT_BAD_MODEL,
                 "2 class labels");
}
