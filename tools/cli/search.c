/* ingot search */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/npy/npy.h"
#include "tools/cli/corpus.h"
#include "tools/cli/decimal.h"
#include "tools/cli/print.h"
#include "tools/cli/ranking.h"
#include "tools/convert/paths.h"

enum { DEFAULT_TOP = 10, CHECKED_LINES = 16 };

/* A saved vector may come from other kernels. An int8 model magnifies their rounding, to cosines
 * as low as 0.994. */
static const float LEAST_AGREEMENT = 0.98f;

typedef struct {
    text_corpus corpus;
    float *query;
    line_ranking best;
    npy_array saved;      /* for --vectors */
    line_ranking samples; /* the lines that those are checked by */
} search_job;

/* Eight running sums, so that no addition waits for the one before. */
static double dot(const float *a, const float *b, size_t count)
{
    enum { LANES = 8 };
    double sums[LANES] = {0};
    double sum = 0;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += (double)a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

/* 0 if a vector has no direction. */
static float cosine(const float *a, double a_squared, const float *b, size_t count)
{
    double result = dot(a, b, count) / sqrt(a_squared * dot(b, b, count));

    return isfinite(result) ? (float)result : 0;
}

/* The text ends in a line feed or a NUL, which stops the span. */
static bool is_blank(ingot_text text)
{
    return strspn(text.data, " \t") >= text.bytes;
}

/* Ranks the batch by the corpus's vectors. A blank line is never what is sought, but a transformer
 * gives it a vector that is closer to most queries than an unrelated line's. */
static ingot_status rank_lines(search_job *job)
{
    const line_reader *reader = job->corpus.reader;
    size_t width = job->corpus.embedder.dimensions;
    double squared = dot(job->query, job->query, width);

    for (size_t i = 0; i < reader->count; i++) {
        if (is_blank(reader->lines[i]))
            continue;

        float score = cosine(job->query, squared, job->corpus.vectors + i * width, width);
        TRY(ranking_offer(&job->best,
                          (scored_line){score, reader->lines_before + i, reader->lines[i]}));
    }
    return INGOT_OK;
}

static ingot_status rank_fresh_batch(void *context)
{
    search_job *job = context;

    TRY(corpus_embed_batch(&job->corpus, false));
    return rank_lines(job);
}

/* ---- Saved vectors --------------------------------------------------------------------------- */

static ingot_status open_saved(search_job *job, const char *path)
{
    cli *program = job->corpus.program;
    npy_array *saved = &job->saved;
    os_mapping *file = NULL;

    TRY(arena_map(&program->memory, path, &file));

    ingot_status status = npy_read(file->data, file->bytes, saved, &program->error);
    if (status != INGOT_OK) {
        report_prepend(&program->error, "%s: ", path);
        return status;
    }
    if (saved->type != INGOT_F32 || saved->shape.rank != 2 ||
        saved->shape.dims[1] != job->corpus.embedder.dimensions)
        return FAIL(&program->error, INGOT_BAD_INPUT,
                    "%s: expected this model's f32[lines,%u], got %s", path,
                    (unsigned)job->corpus.embedder.dimensions,
                    describe_tensor(saved->type, &saved->shape).text);
    if (saved->is_column_major)
        return FAIL(&program->error, INGOT_BAD_INPUT, "%s: expected C order, got Fortran order",
                    path);
    return INGOT_OK;
}

/* Their pages are then given back, so that the process does not grow with the file. */
static void copy_rows(const npy_array *saved, uint64_t first, size_t count, float *to)
{
    size_t row_bytes = (size_t)saved->shape.dims[1] * sizeof(float);
    npy_array rows = *saved;

    rows.data += (size_t)first * row_bytes;
    rows.bytes = count * row_bytes;
    npy_copy(&rows, to);

    size_t before = (uintptr_t)rows.data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(rows.data - before), before + rows.bytes, MADV_DONTNEED);
}

static ingot_status rank_saved_batch(void *context)
{
    search_job *job = context;
    const line_reader *reader = job->corpus.reader;
    uint64_t rows = (uint64_t)job->saved.shape.dims[0];
    uint64_t stride = rows / (CHECKED_LINES - 1) + 1;

    if (reader->lines_before + reader->count > rows)
        return INGOT_OK; /* the lines are only counted, for the error */
    for (size_t i = 0; i < reader->count; i++) {
        uint64_t index = reader->lines_before + i;
        if (index % stride == 0 || index == rows - 1)
            TRY(ranking_offer(&job->samples, (scored_line){0, index, reader->lines[i]}));
    }
    copy_rows(&job->saved, reader->lines_before, reader->count, job->corpus.vectors);
    return rank_lines(job);
}

/* Embeds the leading lines of a ranking again. */
static ingot_status check_saved_lines(search_job *job, const line_ranking *ranking)
{
    cli *program = job->corpus.program;
    size_t width = job->corpus.embedder.dimensions;
    float *fresh = job->corpus.vectors;
    float *saved = fresh + width;

    for (size_t i = 0; i < ranking->count && i < CHECKED_LINES; i++) {
        const scored_line *line = &ranking->lines[i];
        TRY(corpus_embed_text(&job->corpus, line->text, false, fresh, NULL));
        copy_rows(&job->saved, line->index, 1, saved);
        if (memcmp(fresh, saved, width * sizeof *saved) != 0 &&
            cosine(fresh, dot(fresh, fresh, width), saved, width) < LEAST_AGREEMENT)
            return FAIL(&program->error, INGOT_BAD_INPUT,
                        "%s does not have the vector of line %llu of %s: it was made from other "
                        "lines, or with another model or prompt",
                        program->options.vectors, (unsigned long long)line->index + 1,
                        job->corpus.reader->name);
    }
    return INGOT_OK;
}

static ingot_status search_saved(search_job *job, const char *path)
{
    const line_reader *reader = job->corpus.reader;

    TRY(open_saved(job, path));
    TRY(corpus_walk(&job->corpus, true, rank_saved_batch, job));
    if (reader->lines_before != (uint64_t)job->saved.shape.dims[0])
        return FAIL(&job->corpus.program->error, INGOT_BAD_INPUT,
                    "%s has %lld vectors, but %s has %llu lines", path,
                    (long long)job->saved.shape.dims[0], reader->name,
                    (unsigned long long)reader->lines_before);
    ranking_sort(&job->samples);
    ranking_sort(&job->best);
    TRY(check_saved_lines(job, &job->samples));
    return check_saved_lines(job, &job->best);
}

/* ---- The command ----------------------------------------------------------------------------- */

static ingot_status search_fresh(search_job *job)
{
    TRY(corpus_walk(&job->corpus, true, rank_fresh_batch, job));
    ranking_sort(&job->best);
    return INGOT_OK;
}

static ingot_status embed_query(search_job *job, const char *query)
{
    cli *program = job->corpus.program;
    size_t width = job->corpus.embedder.dimensions;
    ingot_text text = {.data = query, .bytes = strlen(query)};
    ingot_text_info info = {0};

    job->query = arena_allocate(&program->memory, width, sizeof *job->query);
    if (!job->query)
        return INGOT_NO_MEMORY;
    TRY(corpus_embed_text(&job->corpus, text, true, job->query, &info));
    if (dot(job->query, job->query, width) == 0)
        return FAIL(&program->error, INGOT_BAD_INPUT,
                    "the query's vector is all zeros: it has no token that the model knows");
    if (info.was_cut)
        print_warning("the query is cut at the limit of %u tokens",
                      (unsigned)job->corpus.embedder.max_tokens);
    return INGOT_OK;
}

static void print_lines(const line_ranking *best)
{
    for (size_t i = 0; i < best->count; i++) {
        const scored_line *line = &best->lines[i];
        printf("%.4f\t%llu\t", line->score, (unsigned long long)line->index + 1);
        print_line(line->text);
        putchar('\n');
    }
}

static void print_json_lines(const line_ranking *best)
{
    putchar('[');
    for (size_t i = 0; i < best->count; i++) {
        const scored_line *line = &best->lines[i];
        char score[DECIMAL_BYTES];
        *format_float(score, line->score) = '\0';
        printf("%s{\"score\": %s, \"line\": %llu, \"text\": ", i ? ",\n " : "", score,
               (unsigned long long)line->index + 1);
        print_json_line(line->text);
        putchar('}');
    }
    puts("]");
}

static ingot_status check_operands(cli *program)
{
    const word_list *words = &program->options.words;

    if (words->count < 3)
        return USAGE_ERROR(program, "name the file and the query: ingot search MODEL FILE QUERY");

    const char *path = words->items[1];
    const char *query = words->items[2];
    if (is_blank((ingot_text){.data = query, .bytes = strlen(query)}))
        return USAGE_ERROR(program, "the query is empty");
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0 && access(query, F_OK) == 0 &&
        !path_is_folder(query))
        return USAGE_ERROR(program, "no file is named \"%s\"; the query comes after the file",
                           path);
    return INGOT_OK;
}

ingot_status search_command(cli *program)
{
    const cli_options *options = &program->options;
    search_job job = {
        .best = {.memory = &program->memory, .most = options->top ? options->top : DEFAULT_TOP},
        .samples = {.memory = &program->memory, .most = CHECKED_LINES}};

    TRY(check_operands(program));
    TRY(corpus_open(program, options->words.items[1], &job.corpus));
    TRY(embed_query(&job, options->words.items[2]));
    TRY(options->vectors ? search_saved(&job, options->vectors) : search_fresh(&job));
    if (options->json)
        print_json_lines(&job.best);
    else
        print_lines(&job.best);
    return INGOT_OK;
}
