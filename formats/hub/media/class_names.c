/* The names of a classifier's classes, from the config.json that is published with it. */
#include "formats/hub/media/preprocessor.h"
#include <string.h>

#define UNNAMED_CLASS "LABEL_"

enum { MOST_CLASSES = 1 << 24 };

/* In an object the keys number the classes, in any order. MOST_CLASSES for one that does not. */
static size_t class_number(const json_value *names, const json_value *entry, size_t position)
{
    size_t number = entry->key.size ? 0 : MOST_CLASSES;

    if (names->kind == JSON_ARRAY)
        return position;
    for (size_t i = 0; i < entry->key.size && number < MOST_CLASSES; i++) {
        char digit = entry->key.data[i];
        number = digit >= '0' && digit <= '9' ? 10 * number + (size_t)(digit - '0') : MOST_CLASSES;
    }
    return number;
}

static bool is_real_name(json_text text)
{
    size_t length = strlen(UNNAMED_CLASS);

    return text.size < length || memcmp(text.data, UNNAMED_CLASS, length) != 0;
}

label_list class_names_read(model_graph *graph, const char *name, const json_value *config)
{
    const char *key = json_is_set(json_member(config, "id2label")) ? "id2label" : "label_names";
    const json_value *names = json_member(config, key);
    size_t position = 0;
    size_t count = 0;
    bool has_real_name = false;

    for (const json_value *entry = names->first; entry; entry = entry->next) {
        size_t number = class_number(names, entry, position++);
        if (number >= MOST_CLASSES || (entry->kind != JSON_STRING && entry->kind != JSON_NUMBER))
            (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                             "%s: entry %zu of \"%s\" is not a class's number and name", name,
                             position, key);
        count = size_max(count, number + 1);
        has_real_name |= entry->kind == JSON_STRING && is_real_name(entry->text);
    }
    if (!has_real_name || graph->status != INGOT_OK)
        return (label_list){0};

    const char **items = graph_allocate(graph, count, sizeof *items);
    position = 0;
    for (const json_value *entry = names->first; items && entry; entry = entry->next)
        items[class_number(names, entry, position++)] =
            graph_text(graph, entry->text.data, entry->text.size);
    return (label_list){items, items ? count : 0};
}
