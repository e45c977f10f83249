/* replay MODEL.ingot SCRIPT.txt: plays a script to a model, on each kernel set, with one thread and
 * with several. A script is one session, and has these lines:
 *
 *     input TEXT TENSOR    an input of the next run, by name
 *     run
 *     output TEXT TENSOR   what that run must have given
 *     sequence TEXT N      likewise, a sequence of N elements; -1 if it is absent
 *     element TENSOR       the next of them
 *     text TEXT            a text for an embedder
 *     ids TENSOR           its tokens
 *     vector TENSOR        its vector
 *     query TENSOR         and its vector as a query */
#include <stdlib.h>
#include <string.h>

#include "compare.h"

enum { MOST_TENSORS = 128, MOST_IDS = 512, MOST_DIMENSIONS = 64, SEVERAL_THREADS = 3 };

typedef struct {
    script reader;
    ingot_model model;
    ingot_session session;
    ingot_error error;
    ingot_tensor inputs[MOST_TENSORS];
    size_t input_count;
    ingot_tensor elements[MOST_TENSORS];
    size_t next_element;
    ingot_text text;
    size_t comparisons;
} replay;

static void require(replay *play, ingot_status status)
{
    if (status != INGOT_OK)
        script_fail(&play->reader, "%s", play->error.message);
}

static void compare(replay *play, const ingot_tensor *actual)
{
    compare_with_script(&play->reader, actual);
    play->comparisons++;
}

static void compare_row(replay *play, ingot_type type, const void *data, size_t count)
{
    size_t bytes = count * ingot_type_bits(type) / 8;

    compare(play, &(ingot_tensor){NULL, type, 1, {(int64_t)count}, data, .bytes = bytes});
}

static void play_input(replay *play)
{
    const char *name = script_text(&play->reader).data;

    if (play->input_count == MOST_TENSORS)
        script_fail(&play->reader, "too many inputs");
    play->inputs[play->input_count] = script_tensor(&play->reader);
    play->inputs[play->input_count++].name = name;
}

static void play_run(replay *play)
{
    require(play,
            ingot_run(play->session, play->inputs, play->input_count, NULL, 0, NULL, &play->error));
    play->input_count = 0;
}

static void play_output(replay *play)
{
    ingot_tensor output = {.name = script_text(&play->reader).data};

    require(play, ingot_session_outputs(play->session, &output, 1, &play->error));
    compare(play, &output);
}

static void play_sequence(replay *play)
{
    const char *name = script_text(&play->reader).data;
    int64_t length = script_integer(&play->reader);

    for (size_t i = 0; i < MOST_TENSORS; i++)
        play->elements[i] = (ingot_tensor){.name = name};
    play->next_element = 0;
    require(play, ingot_session_outputs(play->session, play->elements, MOST_TENSORS, &play->error));
    if (play->elements[0].sequence_length != length)
        script_fail(&play->reader, "its length is %d", (int)play->elements[0].sequence_length);
}

static void play_element(replay *play)
{
    compare(play, &play->elements[play->next_element++ % MOST_TENSORS]);
}

static void play_text(replay *play)
{
    play->text = script_text(&play->reader);
}

static void play_ids(replay *play)
{
    uint32_t ids[MOST_IDS];
    ingot_text_info info = {0};

    require(play,
            ingot_tokenize(play->session, play->text, ids, MOST_IDS, &info, NULL, &play->error));
    compare_row(play, INGOT_U32, ids, (size_t)info.token_count);
}

static void compare_vector(replay *play, const ingot_embed_options *options)
{
    float vector[MOST_DIMENSIONS];
    ingot_embedder_info info = {0};

    require(play, ingot_model_embedder(play->model, &info, &play->error));
    require(play, ingot_embed(play->session, &play->text, 1, vector, MOST_DIMENSIONS, NULL, options,
                              &play->error));
    compare_row(play, INGOT_F32, vector, info.dimensions);
}

static void play_vector(replay *play)
{
    compare_vector(play, NULL);
}

static void play_query(replay *play)
{
    compare_vector(play, &(ingot_embed_options){.is_query = 1});
}

static void play_line(replay *play, const char *word)
{
    static const struct {
        const char *word;
        void (*play)(replay *);
    } lines[] = {
        {"input", play_input},       {"run", play_run},         {"output", play_output},
        {"sequence", play_sequence}, {"element", play_element}, {"text", play_text},
        {"ids", play_ids},           {"vector", play_vector},   {"query", play_query},
    };

    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (strcmp(word, lines[i].word) == 0) {
            lines[i].play(play);
            return;
        }
    }
    script_fail(&play->reader, "no line starts with %s", word);
}

static void play_script(const char *model, const char *path, ingot_session_options options)
{
    static replay play;
    static char setting[64];
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model_options opening = {.verify_weights = 1};

    snprintf(setting, sizeof setting, "%s, threads %d", options.kernels, (int)options.threads);
    script_open(&play.reader, path, setting);
    play.comparisons = 0;
    opening.operators = ingot_plugin_v1(&opening.operator_count);
    require(&play, ingot_model_open(arena, model, &opening, &play.model, &play.error));
    require(&play, ingot_session_create(arena, play.model, &options, &play.session, &play.error));
    for (const char *word; (word = script_next_line(&play.reader));)
        play_line(&play, word);
    if (!play.comparisons)
        script_fail(&play.reader, "nothing was compared");
    ingot_arena_destroy(arena);
}

int main(int count, char **words)
{
    if (count != 3 || !ingot_kernel_set(0)) {
        fputs("usage: replay MODEL.ingot SCRIPT.txt\n", stderr);
        return EXIT_FAILURE;
    }
    for (size_t set = 0; ingot_kernel_set(set); set++) {
        ingot_session_options options = {.threads = 1, .kernels = ingot_kernel_set(set)};

        play_script(words[1], words[2], options);
        options.threads = SEVERAL_THREADS;
        play_script(words[1], words[2], options);
    }
    return EXIT_SUCCESS;
}
