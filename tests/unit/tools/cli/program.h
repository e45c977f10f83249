/* Running the `ingot` program, in the test's folder. */
#ifndef INGOT_TEST_PROGRAM_H
#define INGOT_TEST_PROGRAM_H

#include "tests/unit/formats/npy/arrays.h"

/* These make files in that folder, from the notation of notation.h and arrays.h. */
void given_onnx(const char *name, const char *model);
void given_npy(const char *name, const char *tensor);
void given_npz(const char *name, const char *tensors);

/* The arguments are a shell's, in which $BUILD is the build folder. */

/* Asserts exit status 0 and nothing on standard error, and returns the standard output. */
const char *output_of(const char *arguments);

/* Asserts that exit status, nothing on standard output, and `words` on standard error. */
void assert_refused(const char *arguments, int status, const char *words);

void assert_contains(const char *text, const char *words);

/* The number after `label` in `text`. */
double number_after(const char *text, const char *label);

#endif
