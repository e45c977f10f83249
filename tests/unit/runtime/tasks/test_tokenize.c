#include "tests/unit/support/embedders.h"
#include "tests/unit/support/samples.h"

TEST(plain_tokenizing_leaves_the_recipe_out)
{
    given_static_embedder("m");

    byte_string model =
        converted_embedder("m", &(ingot_text_options){.prompt = "q ", .max_tokens = 5});
    ingot_tokenize_options plain = {.is_plain = 1};
    ck_assert_str_eq(recipe_ids(model, "z a b c", NULL), "6 3 ...");
    ck_assert_str_eq(recipe_ids(model, "z a b c", &plain), "1 0 3 4 5 2");
    plain.omit_special_tokens = 1;
    ck_assert_str_eq(recipe_ids(model, "z a b c", &plain), "0 3 4 5");
}

TEST(the_tokenizers_own_limit_counts_the_unknown_tokens_that_model2vec_then_drops)
{
    given_static_embedder("m");
    given_json("m/tokenizer.json", sample_tokenizer("'truncation':{'max_length':2},"));
    ck_assert_str_eq(recipe_ids(converted_embedder("m", NULL), "z a b", NULL), "3 ...");
}

TEST(too_little_room_for_the_ids_tells_their_count)
{
    given_network_embedder("m");

    test_model opened = open_test_model(converted_embedder("m", NULL), NULL);
    ingot_text_info info;
    ingot_error error;
    ASSERT_FAILS(ingot_tokenize(opened.session, text_of("a b"), NULL, 0, &info, NULL, &error),
                 error, INGOT_SHORT_BUFFER, "4 ids");
    ck_assert_uint_eq(info.token_count, 4);
    ingot_arena_destroy(opened.arena);
}

TEST(a_model_without_a_tokenizer_says_so)
{
    test_model opened = open_test_model(converted_layer(1), NULL);
    ingot_embedder_info info;
    ingot_error error;

    ASSERT_FAILS(ingot_model_embedder(opened.model, &info, &error), error, INGOT_UNSUPPORTED,
                 "no tokenizer");
    ASSERT_FAILS(ingot_tokenize(opened.session, text_of("a"), NULL, 0, NULL, NULL, &error), error,
                 INGOT_UNSUPPORTED, "no tokenizer");
    ingot_arena_destroy(opened.arena);
}
