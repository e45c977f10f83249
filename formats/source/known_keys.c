#include "formats/source/known_keys.h"

#include <stdlib.h>
#include <string.h>

static bool name_matches(json_text pattern, json_text name)
{
    if (pattern.size && pattern.data[0] == '*' && name.size >= pattern.size) {
        pattern = (json_text){pattern.data + 1, pattern.size - 1};
        name = (json_text){name.data + name.size - pattern.size, pattern.size};
    }
    return name.size == pattern.size &&
           (!name.size || memcmp(name.data, pattern.data, name.size) == 0);
}

static bool value_matches(json_text pattern, const json_value *value)
{
    char *end = NULL;

    switch (value->kind) {
    case JSON_BOOL:
        return json_text_is(pattern, json_flag(value, false) ? "true" : "false");
    case JSON_NUMBER:
        return pattern.size && (double)strtol(pattern.data, &end, 10) == value->number &&
               end == pattern.data + pattern.size;
    case JSON_STRING:
        return name_matches(pattern, value->text);
    default:
        return !pattern.size && !value->count;
    }
}

/* `value` may be NULL, which matches no pattern. */
static bool list_allows(const char *list, json_text name, const json_value *value)
{
    for (const char *entry = list; *entry; entry += strspn(entry, " ")) {
        size_t key = strcspn(entry, "= ");
        size_t size = strcspn(entry, " ");

        if (name_matches((json_text){entry, key}, name) &&
            (key == size ||
             (value && value_matches((json_text){entry + key + 1, size - key - 1}, value))))
            return true;
        entry += size;
    }
    return false;
}

bool is_listed(const char *list, json_text name)
{
    return list_allows(list, name, NULL);
}

const json_value *find_unknown_key(const json_value *settings, const char *known)
{
    const json_value *member = settings->kind == JSON_OBJECT ? settings->first : NULL;

    while (member && (!json_is_set(member) || list_allows(known, member->key, member)))
        member = member->next;
    return member;
}

void refuse_unknown_keys(model_graph *graph, const char *place, const json_value *settings,
                         const char *known)
{
    const json_value *member = find_unknown_key(settings, known);

    if (!member || graph->status != INGOT_OK)
        return;
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "the setting \"%.*s\"", JSON_SHOW(member->key));
    if (member->kind == JSON_STRING)
        report_append(graph->error, " = \"%.*s\"", JSON_SHOW(member->text));
    else if (member->kind == JSON_BOOL)
        report_append(graph->error, " = %s", json_flag(member, false) ? "true" : "false");
    report_append(graph->error, " is not supported, and may change the result");
    if (place)
        report_prepend(graph->error, "%s: ", place);
}
