/* The cache is compiled here a second time, as the part of another build of the converter. */
#include "tests/unit/support/samples.h"

static ingot_status convert_with_another_build(ingot_arena *arena, const char *source,
                                               const char *cache_folder,
                                               const ingot_convert_options *options,
                                               ingot_converted *result, ingot_error *error);

#define INGOT_BUILD_ID "another"
#define ingot_convert_cached convert_with_another_build
#include "tools/convert/cache.c" /* NOLINT(bugprone-suspicious-include) */
#undef ingot_convert_cached

TEST(each_build_of_the_converter_has_entries_of_its_own)
{
    const char *source = save_onnx("a.onnx", layer_text(2));
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_converted converted = {0};
    ingot_error error;

    for (uint32_t round = 0; round < 2; round++) {
        ASSERT_OK(ingot_convert_cached(arena, source, test_folder(), NULL, &converted, &error),
                  error);
        ck_assert_uint_eq(converted.was_cached, round);
        ASSERT_OK(
            convert_with_another_build(arena, source, test_folder(), NULL, &converted, &error),
            error);
        ck_assert_uint_eq(converted.was_cached, round);
    }
    ingot_arena_destroy(arena);
}
