/* Tiny embedders, as folders in the test's own. JSON is written with ' in place of ". */
#ifndef INGOT_TEST_EMBEDDERS_H
#define INGOT_TEST_EMBEDDERS_H

#include "tests/unit/support/models.h"

/* An uncased WordPiece tokenizer of these seven ids, whose template is [CLS] text [SEP]. `more`
 * has further members, each with a comma after it. */
enum { ID_UNKNOWN, ID_OPENING, ID_CLOSING, ID_A, ID_B, ID_C, ID_QUERY /* "q" */, ID_COUNT };
const char *sample_tokenizer(const char *more);

/* A vector for each id: [9,9], [2,0], [0,4], [1,0], [0,1], [3,-4] and [5,5]. */
#define SAMPLE_TABLE "f32[7,2] 9 9 2 0 0 4 1 0 0 1 3 -4 5 5"

/* These write a file, and the folders above it. Tensors are "NAME=TENSOR; ...". */
void given_member(const char *name, byte_string contents);
void given_json(const char *name, const char *json);
void given_safetensors(const char *name, const char *tensors);

/* A model2vec folder of the sample table, which normalizes. Returns its path. */
const char *given_static_embedder(const char *folder);

/* A folder with no sentence-transformers files, whose network gives each token its row of the
 * sample table times its mask. The position table holds 32. */
const char *given_network_embedder(const char *folder);

/* Converts a source in the test's folder. `text` may be NULL, and needs no importer. If
 * INGOT_TEST_SEEDS names a folder, the source and the model are saved there, for the fuzzers. */
ingot_status try_embedder(const char *source, const ingot_text_options *text,
                          byte_string *converted, ingot_error *error);
byte_string converted_embedder(const char *source, const ingot_text_options *text);

/* What the last of those told of its choices, as lines of "key: text". */
const char *embedder_notes(void);

ingot_text text_of(const char *text);

/* Asserts, on every kernel set, a vector in the notation of notation.h, within 1e-6. */
void assert_embeds(byte_string converted, const char *text, const char *vector);

/* The ids with spaces between them, and " ..." after them if the text was cut. */
const char *recipe_ids(byte_string converted, const char *text,
                       const ingot_tokenize_options *options);

#endif
