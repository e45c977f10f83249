/* Seeing what a file becomes, through a model whose output is its input "x". */
#ifndef INGOT_TEST_ECHO_H
#define INGOT_TEST_ECHO_H

#include "tests/unit/tools/cli/program.h"

/* The port is in the notation of notation.h, as "f32[N,2]", and so is the expected tensor. The
 * arguments follow the model's name. Without a `remark`, standard error must be empty. The
 * file that they start with is kept as a seed for the fuzzer. */
void assert_read_as(const char *port, const char *arguments, const char *expected,
                    const char *remark);
void assert_not_read(const char *port, const char *arguments, const char *words);

/* Makes a file of a string literal, which may have NULs in it. */
#define GIVEN_BYTES(name, literal) \
    test_write_file(test_path(name), (byte_string){(uint8_t *)(literal), sizeof(literal) - 1})

#endif
