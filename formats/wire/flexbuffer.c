#include "formats/wire/flexbuffer.h"

#include <stdbool.h>
#include <string.h>

/* A value's type byte has one of these, and in its low two bits the width of what it points at. */
enum { KIND_INT = 1, KIND_UINT, KIND_FLOAT, KIND_STRING = 5, KIND_MAP = 9, KIND_BOOL = 26 };

/* Before a map's values lie the offset of its keys, their width, and its count. */
enum { MAP_HEADER_WORDS = 3 };

static bool is_within(const flex_map *map, uint64_t place, uint64_t size)
{
    return place <= map->size && size <= map->size - place;
}

/* Out of bounds, it is an offset that leads out of bounds. */
static uint64_t word_at(const flex_map *map, uint64_t place, size_t width)
{
    uint64_t word = 0;

    if (!is_within(map, place, width))
        return UINT64_MAX / 2;
    while (width--)
        word = word << 8 | map->data[place + width];
    return word;
}

/* Offsets lead backwards. */
static uint64_t target_of(const flex_map *map, uint64_t place, size_t width)
{
    return place - word_at(map, place, width);
}

static bool is_width(uint64_t width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

flex_map flex_root(const uint8_t *data, size_t size)
{
    flex_map map = {.data = data, .size = size};

    if (size < 3 || !is_width(data[size - 1]) || data[size - 2] >> 2 != KIND_MAP)
        return map;

    size_t width = (size_t)1 << (data[size - 2] & 3);
    uint64_t values = target_of(&map, (uint64_t)size - 2 - data[size - 1], data[size - 1]);
    uint64_t keys = target_of(&map, values - MAP_HEADER_WORDS * width, width);
    uint64_t key_width = word_at(&map, values - 2 * width, width);
    uint64_t count = word_at(&map, values - width, width);
    if (count > size || !is_width(key_width) || !is_within(&map, values, count * (width + 1)) ||
        !is_within(&map, keys, count * key_width))
        return map;
    return (flex_map){data,           size, (size_t)count, (size_t)keys, (size_t)key_width,
                      (size_t)values, width};
}

static const char *key_at(const flex_map *map, size_t index)
{
    uint64_t place = target_of(map, map->keys + index * map->key_width, map->key_width);

    for (size_t length = 0; length <= FLEX_LONGEST_KEY && is_within(map, place, length + 1);
         length++)
        if (!map->data[place + length])
            return (const char *)map->data + place;
    return "";
}

static void read_number(flex_entry *entry, unsigned kind, uint64_t word, size_t width)
{
    uint64_t sign = kind == KIND_INT && width < sizeof word ? ((uint64_t)1 << 8 * width) / 2 : 0;
    float single = 0;

    entry->kind = kind == KIND_FLOAT ? FLEX_REAL : FLEX_INTEGER;
    if (kind != KIND_FLOAT) {
        entry->integer = (int64_t)((word ^ sign) - sign);
        entry->real = (double)entry->integer;
    } else if (width == sizeof(double)) {
        memcpy(&entry->real, &word, sizeof word);
    } else {
        memcpy(&single, &(uint32_t){(uint32_t)word}, sizeof single);
        entry->real = single;
    }
}

flex_entry flex_entry_at(flex_map map, size_t index)
{
    flex_entry entry = {.key = key_at(&map, index)};
    size_t place = map.values + index * map.value_width;
    unsigned type = map.data[map.values + map.count * map.value_width + index];
    unsigned kind = type >> 2;

    if (kind == KIND_INT || kind == KIND_UINT || kind == KIND_FLOAT || kind == KIND_BOOL)
        read_number(&entry, kind, word_at(&map, place, map.value_width), map.value_width);
    if (kind != KIND_STRING)
        return entry;

    size_t width = (size_t)1 << (type & 3);
    uint64_t text = target_of(&map, place, map.value_width);
    uint64_t length = word_at(&map, text - width, width);
    if (is_within(&map, text, length))
        entry = (flex_entry){
            .key = entry.key, .kind = FLEX_TEXT, .text = map.data + text, .length = (size_t)length};
    return entry;
}

double flex_number(flex_map map, const char *key, double fallback)
{
    for (size_t i = 0; i < map.count; i++) {
        flex_entry entry = flex_entry_at(map, i);
        if ((entry.kind == FLEX_INTEGER || entry.kind == FLEX_REAL) && strcmp(entry.key, key) == 0)
            return entry.real;
    }
    return fallback;
}
