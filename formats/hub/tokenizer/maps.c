/* The normalizers' tables that come from Unicode. */
#include "formats/hub/tokenizer/baker.h"
#include "formats/hub/tokenizer/unicode.h"

/* ---- Maps ------------------------------------------------------------------------------------ */

typedef struct {
    tokenizer_baker *baker;
    unsigned maps;
    growing_bytes texts;
} point_map;

static bool is_hangul_syllable(uint32_t point)
{
    return point >= 0xAC00 && point <= 0xD7A3;
}

/* BERT's ranges, as `tokenizers` has them: the sixth starts 256 after its block. */
static bool is_ideograph(uint32_t point)
{
    static const uint32_t ranges[][2] = {
        {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},   {0x20000, 0x2A6DF},
        {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
    };

    for (size_t i = 0; i < COUNT_OF(ranges) && point >= ranges[i][0]; i++)
        if (point <= ranges[i][1])
            return true;
    return false;
}

static bool is_cleaned_away(uint32_t point)
{
    const char *category = unicode_facts(point).category;

    if (point == '\t' || point == '\n' || point == '\r')
        return false;
    return point == REPLACEMENT_CHARACTER || (category[0] == 'C' && category[1] != 'n');
}

/* Writes what a part of a decomposition becomes, and returns its length. */
static size_t map_part(unsigned maps, uint32_t part, uint8_t *text)
{
    enum { CAPITAL_DOTTED_I = 0x130, DOT_ABOVE = 0x307 }; /* the one lowercase of two points */
    const char *category = unicode_facts(part).category;

    if (category[0] == 'M' &&
        (maps & MAPS_DROP_MARKS || (maps & MAPS_DROP_NONSPACING && category[1] == 'n')))
        return 0;
    if (!(maps & MAPS_LOWERCASE))
        return utf8_encode(part, text);

    size_t size = utf8_encode(unicode_lowercase(part), text);
    return part == CAPITAL_DOTTED_I ? size + utf8_encode(DOT_ABOVE, text + size) : size;
}

static unsigned value_for_text(point_map *map, text_span text)
{
    size_t value = MAP_TEXT + map->texts.size;

    if (text.size == 1)
        return text.data[0];
    if (value > UINT16_MAX)
        BAKER_FAIL(map->baker, INGOT_UNSUPPORTED, "this version of Unicode maps too much");
    append_bytes(map->baker, &map->texts, &(uint8_t){(uint8_t)text.size}, 1);
    append_bytes(map->baker, &map->texts, text.data, text.size);
    return (unsigned)value;
}

static unsigned map_value(void *context, uint32_t point)
{
    point_map *map = context;
    bool is_spaced = map->maps & MAPS_SPACE_IDEOGRAPHS && is_ideograph(point);
    uint32_t parts[UNICODE_MOST_PARTS] = {point};
    uint8_t text[UNICODE_MOST_PARTS * UTF8_MOST_BYTES + 2] = " ";
    size_t count = 1;
    size_t size = 0;
    size_t end = 0;

    if (is_surrogate(point) || (map->maps & MAPS_CLEAN && is_cleaned_away(point)))
        return MAP_DROP;
    if (map->maps & MAPS_CLEAN && is_white_space(point))
        return ' ';
    if (map->maps & MAPS_DECOMPOSE && is_hangul_syllable(point))
        return MAP_HANGUL;
    if (map->maps & MAPS_DECOMPOSE)
        count = unicode_decompose(point, map->maps & MAPS_FOR_COMPATIBILITY, parts);
    for (size_t i = 0; i < count; i++)
        size += map_part(map->maps, parts[i], text + 1 + size);
    if (!size)
        return MAP_DROP;

    text_span mapped = {text + 1, size};
    if (size > 1 && next_point(mapped, &end) == point && end == size)
        return is_spaced ? MAP_SPACE_AROUND : MAP_KEEP;
    text[size + 1] = ' ';
    return value_for_text(map, is_spaced ? (text_span){text, size + 2} : mapped);
}

static unsigned combining_class_of(void *context, uint32_t point)
{
    (void)context;
    return unicode_facts(point).combining_class;
}

void add_map_step(tokenizer_baker *baker, unsigned maps)
{
    point_map map = {.baker = baker, .maps = maps};
    flat_text_step step = {.kind = NORMALIZE_MAP};

    if (!maps)
        return;
    step.points = add_point_table(baker, map_value, &map);
    step.text = add_table(baker, map.texts.data, map.texts.size);
    add_step(baker, step);
    if (maps & MAPS_DECOMPOSE) {
        flat_table classes = add_point_table(baker, combining_class_of, NULL);

        add_step(baker, (flat_text_step){.kind = NORMALIZE_REORDER, .points = classes});
        baker->classes |= CLASS_COMBINING;
    }
}

/* ---- Composition ----------------------------------------------------------------------------- */

typedef struct {
    tokenizer_baker *baker;
    growing_bytes keys;
} pair_list;

/* Notes the pair that composes to the point, if there is one, and gives its combining class. */
static unsigned note_pair(void *context, uint32_t point)
{
    pair_list *pairs = context;
    uint32_t parts[UNICODE_MOST_PARTS];
    size_t count = is_hangul_syllable(point) ? 1 : unicode_decompose(point, false, parts);

    if (count > 1 && unicode_compose(parts, count) == point) {
        uint8_t *text = graph_allocate(pairs->baker->graph, 2, UTF8_MOST_BYTES);
        trie_key key = {.text.data = text, .value = point};

        if (text) {
            key.text.size = utf8_encode(unicode_compose(parts, count - 1), text);
            key.text.size += utf8_encode(parts[count - 1], text + key.text.size);
        }
        append_bytes(pairs->baker, &pairs->keys, &key, sizeof key);
    }
    return combining_class_of(NULL, point);
}

void add_compose_step(tokenizer_baker *baker)
{
    pair_list pairs = {.baker = baker};
    flat_text_step step = {.kind = NORMALIZE_COMPOSE};

    step.points = add_point_table(baker, note_pair, &pairs);

    size_t count = pairs.keys.size / sizeof(trie_key);
    step.keys = add_trie(baker, build_trie(baker, pairs.keys.data, &count));
    add_step(baker, step);
}

/* ---- Grapheme clusters ----------------------------------------------------------------------- */

static unsigned cluster_kind_of(void *context, uint32_t point)
{
    (void)context;
    return unicode_facts(point).cluster;
}

flat_table add_cluster_table(tokenizer_baker *baker)
{
    return add_point_table(baker, cluster_kind_of, NULL);
}
