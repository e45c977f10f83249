/* Converting ONNX bytes that the notation cannot express. */
#ifndef INGOT_TEST_SOURCES_H
#define INGOT_TEST_SOURCES_H

#include "tests/unit/support/models.h"

/* Under an arena limit of 64 MiB. The result is dropped. */
ingot_status try_source(byte_string source, ingot_error *error);

/* The same source with more fields at its end, which have no NUL. */
byte_string source_followed_by(byte_string source, const char *fields);

#endif
