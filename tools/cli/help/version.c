/* ingot --version */
#include "kernels/kernels.h"
#include "tools/cli/help/help.h"

/* The compiler's -D defines a macro as 1, and one that is undefined is spelled as its own name. */
#define SPELLED(text) #text
#define IS_DEFINED(macro) (sizeof SPELLED(macro) == sizeof "1")

static const struct {
    const char *name;
    bool is_on;
} parts[] = {
    {"threads", HAS_THREADS},
    {"OpenBLAS", KERNELS_BLAS},
    {"PNG", IS_DEFINED(INGOT_PNG)},
    {"JPEG", IS_DEFINED(INGOT_JPEG)},
    {"BMP", IS_DEFINED(INGOT_STB)},
    {"sounds", IS_DEFINED(INGOT_SNDFILE)},
    {"resampling", IS_DEFINED(INGOT_SOXR)},
    {"zlib", IS_DEFINED(INGOT_ZLIB)},
    {"tokenizers", IS_DEFINED(INGOT_UTF8PROC)},
    {"zstd", IS_DEFINED(INGOT_ZSTD)},
};

static void print_sets(const char *key, const char *(*name_of)(size_t index))
{
    printf("%s:", key);
    for (size_t i = 0; name_of(i); i++)
        printf(" %s", name_of(i));
    putchar('\n');
}

void print_version(void)
{
    printf("ingot %s\n", ingot_version());
    print_sets("kernels", ingot_kernel_set);
    print_sets("kernels built in", kernel_set_compiled);
    printf("file format: %d\n", FLAT_VERSION);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        printf("%s: %s\n", parts[i].name, parts[i].is_on ? "on" : "off");
}
