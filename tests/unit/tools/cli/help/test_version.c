#include "tests/unit/tools/cli/program.h"

TEST(the_second_line_has_the_kernels_that_can_run)
{
    const char *expected = "ingot " INGOT_VERSION "\nkernels:";

    for (size_t i = 0; ingot_kernel_set(i); i++)
        expected = test_format("%s %s", expected, ingot_kernel_set(i));
    assert_contains(output_of("--version"), test_format("%s\n", expected));
    assert_contains(output_of("version"), expected);
}

TEST(the_kernels_that_are_built_in_do_not_depend_on_the_cpu)
{
    const char *expected = "\nkernels built in:"
#if defined(__x86_64__) && !defined(INGOT_NO_SIMD)
                           " avx512 avx2"
#elif defined(__aarch64__) && !defined(INGOT_NO_SIMD)
                           " neon"
#endif
#ifdef INGOT_BLAS
                           " portable+blas portable blas\n";
#else
                           " portable\n";
#endif

    assert_contains(output_of("--version"), expected);
}

TEST(it_tells_the_format_and_the_optional_parts)
{
    const char *version = output_of("--version");

    assert_contains(version, "\nfile format: 1\n");
    assert_contains(version, HAS_THREADS ? "\nthreads: on\n" : "\nthreads: off\n");
#ifdef INGOT_BLAS
    assert_contains(version, "\nOpenBLAS: on\n");
#else
    assert_contains(version, "\nOpenBLAS: off\n");
#endif
#ifdef INGOT_JPEG
    assert_contains(version, "\nJPEG: on\n");
#else
    assert_contains(version, "\nJPEG: off\n");
#endif
#ifdef INGOT_SNDFILE
    assert_contains(version, "\nsounds: on\n");
#else
    assert_contains(version, "\nsounds: off\n");
#endif
}
