/* Embedding with the model `words`, whose vector is the mean of these rows:
 *
 *     0 [UNK] 0 0 8    1 [CLS] 0 0 1    2 cat 4 0 0    3 dog 0 4 0    4 ask -4 0 0 */
#include "expect.h"

static const ingot_text texts[] = {{.data = "cat cat!", .bytes = 7},
                                   {.data = "cat eel cat cat", .bytes = 15}};

static void the_recipe_is_told(ingot_arena *arena, ingot_model model)
{
    ingot_embedder_info info = {0};

    SUCCEEDS(ingot_model_embedder(model, &info, &last_error));
    EXPECT(info.dimensions == 3 && info.max_tokens == 5 && !info.is_static && !info.is_normalized);
    EXPECT(same_text(info.prompt, "dog ") && same_text(info.query_prompt, "ask "));
    EXPECT(info.space == UINT64_C(0x478a418da19e1dfc));
    SUCCEEDS(ingot_model_embedder(open_model(arena, "models/wordpiece_bert.ingot"), &info, NULL));
    EXPECT(info.is_static && info.is_normalized && info.max_tokens == 0);
    FAILS(ingot_model_embedder(open_model(arena, "models/colors.ingot"), &info, &last_error),
          INGOT_UNSUPPORTED);
}

static int32_t is_set(void *flag)
{
    return *(const int *)flag;
}

static void texts_become_vectors(ingot_session session)
{
    float vectors[6];
    int stop = 0;
    ingot_text_info infos[2] = {{0}};
    ingot_embed_options options = {.is_query = 1, .cancel = is_set, .context = &stop};

    SUCCEEDS(ingot_embed(session, texts, 2, vectors, 6, infos, NULL, &last_error));
    EXPECT(NEAR(vectors, 2, 1, .25f, 1.6f, .8f, 1.8f));
    EXPECT(infos[0].token_count == 4 && !infos[0].was_cut);
    EXPECT(infos[1].token_count == 5 && infos[1].was_cut);
    FAILS(ingot_embed(session, texts, 2, vectors, 5, NULL, NULL, &last_error), INGOT_SHORT_BUFFER);
    SUCCEEDS(ingot_embed(session, texts, 1, vectors, 3, NULL, &options, &last_error));
    EXPECT(NEAR(vectors, 1, 0, .25f));
    options.prompt = "cat ";
    SUCCEEDS(ingot_embed(session, texts, 1, vectors, 3, NULL, &options, &last_error));
    EXPECT(NEAR(vectors, 3, 0, .25f));
    stop = 1;
    FAILS(ingot_embed(session, texts, 1, vectors, 3, NULL, &options, &last_error), INGOT_CANCELLED);
}

/* `expected` has a digit for each id. */
static bool gives_ids(ingot_session session, ingot_tokenize_options options, const char *expected)
{
    uint32_t ids[9];
    char digits[10] = "";
    ingot_text_info info = {0};

    SUCCEEDS(ingot_tokenize(session, texts[1], ids, COUNT(ids), &info, &options, &last_error));
    for (size_t i = 0; i < info.token_count; i++)
        digits[i] = (char)('0' + ids[i]);
    return same_text(digits, expected);
}

static void texts_become_ids(ingot_session session)
{
    uint32_t id;
    ingot_text_info info = {0};

    EXPECT(gives_ids(session, (ingot_tokenize_options){0}, "13202"));
    EXPECT(gives_ids(session, (ingot_tokenize_options){.is_query = 1}, "14202"));
    EXPECT(gives_ids(session, (ingot_tokenize_options){.is_plain = 1}, "12022"));
    EXPECT(gives_ids(session, (ingot_tokenize_options){.prompt = "ask ask "}, "14420"));
    EXPECT(gives_ids(session, (ingot_tokenize_options){.omit_special_tokens = 1}, "32022"));
    FAILS(ingot_tokenize(session, texts[0], &id, 1, &info, NULL, &last_error), INGOT_SHORT_BUFFER);
    EXPECT(info.token_count == 4);
}

void check_text(ingot_arena *arena)
{
    ingot_model model = open_model(arena, "models/words.ingot");

    the_recipe_is_told(arena, model);
    texts_become_vectors(start_session(arena, model));
    texts_become_ids(start_session(arena, model));
}
