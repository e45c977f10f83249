/* Files of arrays, for the tests of NumPy's formats and of the command line. If INGOT_TEST_SEEDS
 * names a folder, each one that is made is also saved there, for the fuzzer. */
#ifndef INGOT_TEST_ARRAYS_H
#define INGOT_TEST_ARRAYS_H

#include "formats/npy/npz.h"
#include "tests/unit/support/models.h"

byte_string seed_array_file(byte_string file);

/* In the notation of notation.h. For an archive, each tensor comes after "NAME=". */
byte_string npy_from_text(const char *text);
byte_string npz_from_text(const char *text);

byte_string from_hex(const char *hex);

/* In hex, what NumPy 2.3 wrote for savez_compressed(file, x=int16([1, 2])). */
extern const char compressed_archive[];

void assert_npy_is(byte_string file, const char *expected);
void assert_npz_is(byte_string file, const char *expected);

#endif
