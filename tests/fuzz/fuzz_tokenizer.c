/* An input is tried as a tokenizer.json and as baked tables, which then encode a part of it. What
 * is baked must open, give ids that it has, and keep to the same ones under a limit. */
#include <stdlib.h>
#include <string.h>

#include "formats/hub/tokenizer/bake.h"
#include "runtime/text/tokenizer.h"
#include "tests/fuzz/fuzzer.h"

enum { TEXT_BYTES = 3000, MOST_SCRATCH_BYTES = 1 << 20, MOST_BLOCKS = 1 << 16 };

/* Each is a block of its own, so that the sanitizer sees its bounds. */
typedef struct {
    void *blocks[MOST_BLOCKS];
    size_t count;
} block_list;

static void *allocate(void *context, size_t count, size_t size)
{
    block_list *list = context;

    return list->count < MOST_BLOCKS ? list->blocks[list->count++] = calloc(count, size) : NULL;
}

static void *take_block(void *context, size_t bytes)
{
    return allocate(context, bytes, 1);
}

static bool encode(block_list *memory, const flat_tokenizer *tokenizer, tokenizer_request request,
                   token_list *tokens)
{
    for (size_t bytes = 256; bytes <= MOST_SCRATCH_BYTES; bytes *= 4) {
        request.scratch = take_block(memory, bytes);
        request.scratch_bytes = bytes;
        if (request.scratch && tokenizer_encode(tokenizer, &request, tokens))
            return true;
    }
    return false;
}

/* Some text that takes the rarer ways, then the input from its end. */
static tokenizer_request request_from(block_list *memory, const uint8_t *data, size_t bytes)
{
    static const char start[] = " It's a\u0301\u0323 abc aaa[MASK] x 한\u1100\u1161 山ﬁ 12?\xFF";
    uint8_t *text = take_block(memory, TEXT_BYTES);
    size_t kept = size_min(bytes, TEXT_BYTES / 4);

    for (size_t i = 0; text && i < TEXT_BYTES; i++)
        text[i] = i < sizeof start ? (uint8_t)start[i] : data[bytes - kept + i % kept];
    return (tokenizer_request){
        .text = text, .bytes = text ? TEXT_BYTES : 0, .dropped = NO_TOKEN, .limit = SIZE_MAX};
}

static void check_baked(block_list *memory, const baked_tokenizer *baked, tokenizer_request request)
{
    const flat_tokenizer *tokenizer;
    token_list whole, start;

    if (tokenizer_open(baked->tables->data, graph_value_bytes(baked->tables), &tokenizer, NULL))
        abort();
    if (!encode(memory, tokenizer, request, &whole))
        return;
    for (size_t i = 0; i < whole.count; i++)
        if (whole.ids[i] >= baked->id_count)
            abort();
    request.limit = graph_value_bytes(baked->tables) % 199;
    if (encode(memory, tokenizer, request, &start) &&
        (start.count != size_min(whole.count, request.limit) ||
         start.was_cut != (whole.count > request.limit) ||
         memcmp(start.ids, whole.ids, start.count * sizeof *start.ids) != 0))
        abort();
}

static void try_as_json(block_list *memory, json_text json, tokenizer_request request)
{
    graph_host host = {.context = memory, .allocate = allocate, .take_block = take_block};
    tokenizer_source source = {0};
    model_graph graph;
    ingot_error error = {0};

    if (json_parse(json, (json_memory){allocate, memory}, &source.tokenizer, &error) != INGOT_OK)
        return;
    source.settings = json_member(source.tokenizer, "settings");
    graph_begin(&graph, host, &error);

    baked_tokenizer baked = bake_tokenizer(&graph, &source);
    if (graph.status == INGOT_OK)
        check_baked(memory, &baked, request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static block_list memory;
    const flat_tokenizer *tokenizer;
    token_list tokens;

    if (!bytes)
        return 0;

    tokenizer_request request = request_from(&memory, data, bytes);
    try_as_json(&memory, (json_text){(const char *)data, bytes}, request);
    request.adds_special = true;
    request.limit = bytes % 16 ? bytes % 199 : SIZE_MAX;
    if (tokenizer_open(data, bytes, &tokenizer, NULL) == INGOT_OK &&
        encode(&memory, tokenizer, request, &tokens) && tokens.count > request.limit)
        abort();
    while (memory.count)
        free(memory.blocks[--memory.count]);
    return 0;
}
