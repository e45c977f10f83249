#include "tools/cli/corpus.h"

#include <string.h>
#include <unistd.h>

#include "formats/graph/wrong_file.h"
#include "tools/cli/print.h"

enum { FIRST_PACE = 8, PACE_NANOSECONDS = 400000000 };

ingot_status corpus_open(cli *program, const char *path, text_corpus *corpus)
{
    *corpus = (text_corpus){.program = program, .pace = MOST_BATCH_LINES};
    TRY(lines_open(&program->memory, path, &corpus->reader));
    TRY(load_model(program, TO_EMBED, &corpus->model));

    ingot_status status =
        ingot_model_embedder(corpus->model.handle, &corpus->embedder, &program->error);
    if (status != INGOT_OK) {
        report_prepend(&program->error, "%s: ", program->options.words.items[0]);
        return status;
    }

    size_t bytes = sizeof(float) * MOST_BATCH_LINES;
    if (!size_multiply(&bytes, corpus->embedder.dimensions))
        return FAIL(&program->error, INGOT_NO_MEMORY, "the vectors are too wide");
    corpus->vectors = arena_take_block(&program->memory, bytes);
    corpus->infos = arena_allocate(&program->memory, MOST_BATCH_LINES, sizeof *corpus->infos);
    if (!corpus->vectors || !corpus->infos)
        return INGOT_NO_MEMORY;
    return start_session(program, &corpus->model);
}

/* The bar moves between batches, so under one they are kept to about half a second. */
static void adjust_pace(text_corpus *corpus, uint64_t nanoseconds)
{
    size_t count = corpus->reader->count;

    if (nanoseconds > 2 * (uint64_t)PACE_NANOSECONDS)
        corpus->pace = divide_up(count, 2);
    else if (nanoseconds < PACE_NANOSECONDS)
        corpus->pace = size_max(corpus->pace, 2 * count);
}

/* This is no error, since a true corpus, or a piece of one, may start with a line of HTML. */
static void doubt_first_batch(const line_reader *reader)
{
    ingot_error doubt;

    if (refuse_stand_in(reader->name, reader->text, reader->batch_bytes, &doubt) != INGOT_OK)
        print_warning("%s", doubt.message);
}

static ingot_status visit_batches(text_corpus *corpus, ingot_status (*visit)(void *context),
                                  void *context)
{
    line_reader *reader = corpus->reader;

    for (;;) {
        TRY(lines_next(reader, corpus->pace));
        if (!reader->count)
            return INGOT_OK;
        if (!reader->lines_before)
            doubt_first_batch(reader);

        uint64_t start = os_nanoseconds();
        TRY(visit(context));
        if (corpus->progress.is_shown)
            adjust_pace(corpus, os_nanoseconds() - start);
        progress_update(&corpus->progress, reader->lines_before + reader->count,
                        lines_position(reader));
    }
}

static void print_remarks(const text_corpus *corpus)
{
    const line_reader *reader = corpus->reader;

    if (!reader->lines_before)
        print_warning("%s is empty", reader->name);
    if (reader->broken_lines)
        print_warning("%s: line %llu is not valid UTF-%d (%llu such in all); each broken sequence "
                      "counts as U+FFFD",
                      reader->name, (unsigned long long)reader->first_broken_line,
                      8 * reader->encoding.unit_bytes, (unsigned long long)reader->broken_lines);
    if (corpus->cut_count)
        print_warning("%llu of %llu texts cut at the limit of %u tokens",
                      (unsigned long long)corpus->cut_count,
                      (unsigned long long)reader->lines_before,
                      (unsigned)corpus->embedder.max_tokens);
}

ingot_status corpus_walk(text_corpus *corpus, bool shows_progress,
                         ingot_status (*visit)(void *context), void *context)
{
    if (shows_progress && !isatty(corpus->reader->descriptor)) /* it would cover what is typed */
        progress_start(&corpus->progress, "lines", corpus->reader->file_bytes);
    if (corpus->progress.is_shown)
        corpus->pace = FIRST_PACE;

    ingot_status status = visit_batches(corpus, visit, context);
    progress_end(&corpus->progress);
    if (status == INGOT_OK)
        print_remarks(corpus);
    return status;
}

const char *corpus_prompt(const text_corpus *corpus, bool is_query)
{
    const ingot_text_options *recipe = &corpus->program->options.convert.text;
    bool has_two = strcmp(corpus->embedder.prompt, corpus->embedder.query_prompt) != 0;

    /* As in the converter, queries with no prompt of their own take that of other texts. */
    return is_query && (recipe->query_prompt || has_two) ? recipe->query_prompt : recipe->prompt;
}

ingot_status corpus_embed_batch(text_corpus *corpus, bool is_query)
{
    const line_reader *reader = corpus->reader;
    ingot_embed_options options = {.is_query = is_query, .prompt = corpus_prompt(corpus, is_query)};
    ingot_status status = ingot_embed(corpus->model.session, reader->lines, reader->count,
                                      corpus->vectors, reader->count * corpus->embedder.dimensions,
                                      corpus->infos, &options, &corpus->program->error);

    if (status != INGOT_OK) {
        report_prepend(&corpus->program->error, "%s: lines %llu to %llu: ", reader->name,
                       (unsigned long long)reader->lines_before + 1,
                       (unsigned long long)reader->lines_before + reader->count);
        return status;
    }
    for (size_t i = 0; i < reader->count; i++)
        corpus->cut_count += corpus->infos[i].was_cut != 0;
    return INGOT_OK;
}

ingot_status corpus_embed_text(const text_corpus *corpus, ingot_text text, bool is_query,
                               float *vector, ingot_text_info *info)
{
    ingot_embed_options options = {.is_query = is_query, .prompt = corpus_prompt(corpus, is_query)};

    return ingot_embed(corpus->model.session, &text, 1, vector, corpus->embedder.dimensions, info,
                       &options, &corpus->program->error);
}
