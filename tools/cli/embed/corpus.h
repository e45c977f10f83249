/* The lines of a file on their way through an embedder: what `embed` and `search` share. */
#ifndef INGOT_EMBED_CORPUS_H
#define INGOT_EMBED_CORPUS_H

#include "tools/cli/embed/saved_vectors.h"
#include "tools/cli/model/load.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/text/lines.h"

typedef struct {
    cli *program;
    loaded_model model;
    ingot_embedder_info embedder;
    line_reader *reader;
    float *vectors; /* these two have room for a batch */
    ingot_text_info *infos;
    uint64_t cut_count;
    uint64_t embedded_count;
    os_mapping *saved_file;
    saved_vectors saved;
    bool reuses_saved; /* by its records */
    progress_bar progress;
    size_t pace; /* the most lines in a batch */
} text_corpus;

/* Opens the file, where "-" is standard input; and then the model. */
ingot_status corpus_open(cli *program, const char *path, text_corpus *corpus);

/* Calls `visit` for each batch of the reader's. Afterwards it tells of cut lines. */
ingot_status corpus_walk(text_corpus *corpus, bool shows_progress,
                         ingot_status (*visit)(void *context), void *context);

/* The command line's prompt for a query or another text; NULL for the model's own. */
const char *corpus_prompt(const text_corpus *corpus, bool is_query);

/* What a file of its vectors is stamped with. */
ingot_status corpus_stamp(const text_corpus *corpus, bool is_query, vectors_stamp *stamp);

/* Maps a file as `saved`. */
ingot_status corpus_open_saved(text_corpus *corpus, const char *path);

/* Gives the pages of that file back, so that the process does not grow with it. */
void corpus_release_saved(const text_corpus *corpus);

/* Fills `vectors` and `infos` for the batch. A vector that is reused has no count of tokens. */
ingot_status corpus_embed_batch(text_corpus *corpus, bool is_query);

ingot_status corpus_embed_text(const text_corpus *corpus, ingot_text text, bool is_query,
                               float *vector, ingot_text_info *info);

#endif
