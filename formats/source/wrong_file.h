/* Knowing files by their first bytes, and naming those that people give by mistake. */
#ifndef INGOT_SOURCE_WRONG_FILE_H
#define INGOT_SOURCE_WRONG_FILE_H

#include "formats/base/report.h"

#define MODEL_FIRST "the model comes first, and then its inputs"

/* Whether it starts as one of the formats that the command line decodes. */
bool is_picture_file(const void *data, size_t bytes);
bool is_sound_file(const void *data, size_t bytes);

/* For messages: "a WAV sound". */
const char *describe_file(const void *data, size_t bytes);

/* Each of the rest returns INGOT_OK if it has nothing to say. Its message starts with `name`. */

/* What a failed download leaves in a file's place: nothing, a Git LFS pointer, or a web page. It is
 * safe to ask this of any file, even of bare weights. The status is INGOT_BAD_MODEL. */
ingot_status refuse_stand_in(const char *name, const void *data, size_t bytes, ingot_error *error);

/* Those too, and whatever else is known to be no model that Ingot reads. */
ingot_status refuse_as_model(const char *name, const void *data, size_t bytes, ingot_error *error);

/* The same for a model's input that no reader of binary formats takes: INGOT_BAD_INPUT. */
ingot_status refuse_as_input(const char *name, const void *data, size_t bytes, ingot_error *error);

/* The same for lines of text, where only a binary format is certain to be a mistake. */
ingot_status refuse_as_lines(const char *name, const void *data, size_t bytes, ingot_error *error);

#endif
