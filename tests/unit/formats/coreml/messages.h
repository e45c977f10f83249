/* Core ML models, written as their protocol buffers' fields:
 *
 *     1:4  2:-1  3:0.5  4:0.5d  5:'text'  6{1:1}
 *
 * are two integers, a float, a double, a string and a message. The numbers are written out, so that
 * the importer's own are put to the test. */
#ifndef INGOT_TEST_MESSAGES_H
#define INGOT_TEST_MESSAGES_H

#include "tests/unit/support/models.h"

/* Features. `sizes` is like "1:2 1:3". */
#define FLOATS(name, sizes) "{1:'" name "' 3{5{" sizes " 2:65568}}}"
#define PICTURE(name, colours) "{1:'" name "' 3{4{1:2 2:1 3:" colours "}}}"

/* A model with these inputs (field 1) and outputs (10), and a body such as "500{...}". */
#define MODEL(features, body) "1:4 2{" features "}" body

#define LAYER(inputs_and_outputs, kind) "1{1:'layer' " inputs_and_outputs " " kind "}"
#define COPY(from, to) LAYER("2:'" from "' 3:'" to "'", "600{}")

/* It is a seed for the fuzzer too. */
byte_string message_from_text(const char *text);

ingot_status try_core_ml(const char *text, const ingot_convert_options *options,
                         ingot_error *error);
byte_string converted_core_ml(const char *text, const ingot_convert_options *options);

/* Asserts that a session turns the inputs into the outputs, in the notation of notation.h. */
void assert_session_gives(ingot_session session, const char *inputs, const char *outputs);
void assert_core_ml_gives(const char *text, const char *inputs, const char *outputs);

#endif
