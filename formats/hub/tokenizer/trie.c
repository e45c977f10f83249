/* Builds the double arrays of flat_trie_node. Nodes are placed depth first, so that a key's last
 * ones share cache lines. */
#include <stdlib.h>
#include <string.h>

#include "formats/hub/tokenizer/baker.h"

/* Holes further than this from the array's end are given up, which keeps building linear. */
enum { SEARCH_WINDOW = 512, BYTE_VALUES = 256 };

/* The sorted keys that go on below a node. They share `depth` bytes. */
typedef struct {
    size_t first;
    size_t end;
    size_t depth;
    size_t slot;
} trie_branch;

typedef struct {
    tokenizer_baker *baker;
    const trie_key *keys;
    growing_bytes nodes;
    growing_bytes uses;    /* a byte of USED_ bits for each node */
    size_t end;            /* of the slots in use */
    size_t hole;           /* where the search for a single child's slot goes on */
    trie_branch *branches; /* a stack of those still to be placed; no key is in two */
    size_t branch_count;
} trie_builder;

enum { USED_AS_SLOT = 1, USED_AS_BASE = 2 };

static int compare_texts(text_span a, text_span b)
{
    int order = memcmp(a.data, b.data, size_min(a.size, b.size));

    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int compare_keys(const void *left, const void *right)
{
    const trie_key *a = left;
    const trie_key *b = right;
    int order = compare_texts(a->text, b->text);

    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static size_t sort_keys(trie_key *keys, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        keys[i].order = (uint32_t)i;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_texts(keys[i].text, keys[i + 1].text))
            keys[kept++] = keys[i];
    return kept;
}

/* Afterwards the search for a base cannot pass the arrays' end. A free slot leads nowhere. */
static bool make_room(trie_builder *builder)
{
    static const flat_trie_node free_slot = {TRIE_LEAF, FLAT_ABSENT};

    if (builder->end + BYTE_VALUES >= TRIE_BASE_LIMIT)
        BAKER_FAIL(builder->baker, INGOT_UNSUPPORTED, "the vocabulary is too large");
    while (builder->uses.size <= builder->end + (size_t)2 * BYTE_VALUES)
        if (!append_bytes(builder->baker, &builder->nodes, &free_slot, sizeof free_slot) ||
            !append_bytes(builder->baker, &builder->uses, NULL, 1))
            return false;
    return baker_is_ok(builder->baker);
}

static size_t find_base(trie_builder *builder, const uint8_t *labels, size_t count)
{
    const uint8_t *uses = builder->uses.data;
    size_t slot = size_max(builder->hole, builder->end - size_min(builder->end, SEARCH_WINDOW));

    for (size_t base = size_max(slot, (size_t)TRIE_ROOT + labels[0]) - labels[0];; base++) {
        size_t fitting = 0;

        while (fitting < count && !(uses[base + labels[fitting]] & USED_AS_SLOT))
            fitting++;
        if (fitting == count && !(uses[base] & USED_AS_BASE)) {
            builder->hole = count == 1 ? base + labels[0] : builder->hole;
            return base;
        }
    }
}

/* Places a node's children, and returns its base. */
static size_t place_children(trie_builder *builder, trie_branch branch)
{
    const trie_key *keys = builder->keys;
    flat_trie_node *nodes = builder->nodes.data;
    uint8_t *uses = builder->uses.data;
    uint8_t labels[BYTE_VALUES] = {0};
    size_t starts[BYTE_VALUES + 1];
    size_t count = 0;

    for (size_t i = branch.first; i < branch.end; i++) {
        if (!count || keys[i].text.data[branch.depth] != labels[count - 1]) {
            labels[count] = keys[i].text.data[branch.depth];
            starts[count++] = i;
        }
    }
    starts[count] = branch.end;

    size_t base = find_base(builder, labels, count);
    uses[base] |= USED_AS_BASE;
    while (count--) {
        trie_branch child = {starts[count], starts[count + 1], branch.depth + 1,
                             base + labels[count]};

        uses[child.slot] |= USED_AS_SLOT;
        builder->end = size_max(builder->end, child.slot + 1);
        nodes[child.slot].link = labels[count];
        if (keys[child.first].text.size == child.depth)
            nodes[child.slot].value = keys[child.first++].value;
        if (child.first < child.end)
            builder->branches[builder->branch_count++] = child;
    }
    return base;
}

byte_trie build_trie(tokenizer_baker *baker, trie_key *keys, size_t *count)
{
    trie_builder builder = {.baker = baker, .keys = keys};

    for (size_t i = 0; i < *count && baker_is_ok(baker); i++)
        if (keys[i].text.size > MOST_TOKEN_BYTES)
            BAKER_FAIL(baker, INGOT_UNSUPPORTED, "a token has more than %d bytes: \"%.*s\"",
                       MOST_TOKEN_BYTES, SPAN_SHOW(keys[i].text));
    *count = *count && baker_is_ok(baker) ? sort_keys(keys, *count) : 0;

    trie_branch root = {.first = *count && !keys[0].text.size, .end = *count};
    builder.branches = graph_allocate(baker->graph, *count, sizeof *builder.branches);
    if (root.first == root.end || !builder.branches || !make_room(&builder))
        return (byte_trie){0};
    place_children(&builder, root); /* it gets the first base there is, TRIE_ROOT */
    while (builder.branch_count && make_room(&builder)) {
        trie_branch branch = builder.branches[--builder.branch_count];
        size_t base = place_children(&builder, branch);

        ((flat_trie_node *)builder.nodes.data)[branch.slot].link |= (uint32_t)base << 8;
    }
    return (byte_trie){builder.nodes.data, builder.end};
}
