/* Running the `ingot` program, in the test's folder. */
#ifndef INGOT_TEST_PROGRAM_H
#define INGOT_TEST_PROGRAM_H

#include "tests/unit/formats/npy/arrays.h"

/* These make files in that folder, from the notation of notation.h and arrays.h. */
void given_onnx(const char *name, const char *model);
void given_npy(const char *name, const char *tensor);
void given_npz(const char *name, const char *tensors);

void given_text(const char *name, const char *text);

/* table.npy and tokenizer.json, and from them m.ingot with these options. A text's vector is the
 * mean of its words', which are, from id 0: [UNK] 0 0, cat 1 0, dog 0 1, é 3 4, ask -1 0. */
void given_embedder(const char *options);

/* 10,000 lines "dog", but for that one, counted from 1, which has three letters and its end. */
const char *dogs_with(size_t number, const char *line);

/* The arguments are a shell's, in which $BUILD is the build folder. */

/* Asserts exit status 0 and nothing on standard error, and returns the standard output. */
const char *output_of(const char *arguments);

/* The same, but with `words` on standard error. */
const char *output_with_remark(const char *arguments, const char *words);

/* And with any exit status. */
const char *output_with_status(const char *arguments, int status, const char *words);

/* Asserts that exit status, nothing on standard output, and `words` on standard error. */
void assert_refused(const char *arguments, int status, const char *words);

/* What the program draws on a terminal, whose name goes between the two halves of its arguments. */
const char *screen_of(const char *before, const char *after);

void assert_contains(const char *text, const char *words);

/* The number after `label` in `text`. */
double number_after(const char *text, const char *label);

#endif
