#include <string.h>
#include <unistd.h>

#include "tests/unit/support/models.h"

#define SEVERAL                                                                      \
    "input x f32[2]; a = Fold(x); b = Relu(a); c = my.Relu(b); d = ai.onnx.Fold(c);" \
    "e = ai.onnx.Neg(d); y = Spindle(e); unused = Mutilate(x); output y;"

TEST(unsupported_operators_are_listed_at_once_and_no_file_is_written)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    const char *source = test_path("model.onnx");
    ingot_error error;

    test_write_file(source, onnx_from_text(SEVERAL));
    ck_assert_int_eq(ingot_convert_to_file(arena, source, test_path("model.ingot"), NULL, &error),
                     INGOT_UNSUPPORTED);
    ck_assert_str_eq(error.message,
                     test_format("%s: unsupported operators: Fold, my.Relu, Spindle", source));
    ck_assert_int_eq(unlink(source), 0);
    ck_assert_int_eq(rmdir(test_folder()), 0);
    ingot_arena_destroy(arena);
}

TEST(a_list_too_long_for_a_message_ends_with_a_count)
{
    const char *model = "input t0 f32[1]; output t300;";
    ingot_error error;

    for (int i = 0; i < 300; i++)
        model = test_format("%s t%d = Unheard%d(t%d);", model, i + 1, i, i);
    ASSERT_FAILS(try_model(model, "", &error), error, INGOT_UNSUPPORTED, ": Unheard0, Unheard1, ");
    ck_assert_ptr_nonnull(strstr(error.message, ", and at least "));
    ck_assert_str_eq(strrchr(error.message, ' '), " more");
}
