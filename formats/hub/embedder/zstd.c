/* The one file that uses zstd. */
#include "formats/hub/embedder/importer.h"

#ifdef INGOT_ZSTD

#include <zstd.h>
#include <zstd_errors.h>

member_bytes zstd_decompress(model_graph *graph, const char *name, member_bytes packed)
{
    /* A streamed file does not tell its size, and one of several frames tells too little. */
    unsigned long long told = ZSTD_getFrameContentSize(packed.data, packed.bytes);
    size_t capacity = told && told <= MAX_ELEMENTS ? (size_t)told : packed.bytes;

    while (graph->status == INGOT_OK) {
        tensor_shape shape = {1, {(int64_t)capacity}};
        void *block = graph_constant(graph, INGOT_U8, &shape, LAYOUT_ROWS)->block;
        if (!block)
            break;

        size_t bytes = ZSTD_decompress(block, capacity, packed.data, packed.bytes);
        if (!ZSTD_isError(bytes))
            return (member_bytes){block, bytes};
        graph->host.release_block(graph->host.context, block);
        if (ZSTD_getErrorCode(bytes) == ZSTD_error_memory_allocation)
            (void)GRAPH_FAIL(graph, INGOT_NO_MEMORY, "%s: no memory to decompress it", name);
        if (ZSTD_getErrorCode(bytes) != ZSTD_error_dstSize_tooSmall)
            (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s is truncated, damaged or not zstd: %s",
                             name, ZSTD_getErrorName(bytes));
        capacity *= 2;
    }
    return (member_bytes){0};
}

#else

member_bytes zstd_decompress(model_graph *graph, const char *name, member_bytes packed)
{
    (void)packed;
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                     "%s: this build has no zstd; decompress the file, or install libzstd-dev and "
                     "build again",
                     name);
    return (member_bytes){0};
}

#endif
