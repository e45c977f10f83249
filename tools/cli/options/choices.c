#include "tools/cli/options/choices.h"

#include <ctype.h>
#include <string.h>

#include "formats/hub/embedder/embedder.h"
#include "formats/source/spelling.h"
#include "tools/convert/firmware/target.h"
#include "tools/convert/passes/passes.h"

typedef const char *name_list(size_t index);

#define PASS_NAME(name, flag, rule) name,

static const char *pass_name(size_t index)
{
    static const char *const names[] = {PASS_LIST(PASS_NAME) "all"};

    return index < COUNT_OF(names) ? names[index] : NULL;
}

/* NULL if the placeholder stands for none. */
static name_list *list_of(const option_row *option)
{
    static const struct {
        const char *placeholder;
        name_list *list;
    } lists[] = {
        {"TARGET", target_name},
        {"PASS,...", pass_name},
        {"MODE", hub_pooling_name},
        {"SET", ingot_kernel_set},
    };

    for (size_t i = 0; option->value && i < COUNT_OF(lists); i++)
        if (strcmp(option->value, lists[i].placeholder) == 0)
            return lists[i].list;
    return NULL;
}

ingot_text option_choice(const option_row *option, size_t index)
{
    name_list *list = list_of(option);

    if (list) {
        const char *name = list(index);
        return (ingot_text){.data = name, .bytes = name ? strlen(name) : 0};
    }
    for (const char *word = option->value; word && *word; word += *word == '|') {
        size_t length = strcspn(word, "|");
        if (islower((unsigned char)*word) && index-- == 0)
            return (ingot_text){.data = word, .bytes = length};
        word += length;
    }
    return (ingot_text){0};
}

void append_choices(char *text, size_t capacity, const option_row *option)
{
    ingot_text choice;

    for (size_t i = 0; (choice = option_choice(option, i)).data; i++) {
        const char *separator = option_choice(option, i + 1).data ? ", " : " or ";
        text_append(text, capacity, "%s%.*s", i ? separator : "", (int)choice.bytes, choice.data);
    }
}

ingot_status read_choice(cli *program, const option_row *option, const char *value, uint32_t *place)
{
    char choices[sizeof program->error.message] = "";
    spelling_guess guess = {.typed = value};
    ingot_text choice;

    for (*place = 1; (choice = option_choice(option, *place - 1)).data; ++*place) {
        if (strlen(value) == choice.bytes && memcmp(value, choice.data, choice.bytes) == 0)
            return INGOT_OK;
        spelling_offer(&guess, choice.data, choice.bytes);
    }
    append_choices(choices, sizeof choices, option);

    ingot_status status =
        USAGE_ERROR(program, "%s takes %s, not \"%s\"", option->name, choices, value);
    spelling_suggest(&guess, &program->error);
    return status;
}

bool has_hidden_choices(const option_row *option)
{
    return list_of(option) && list_of(option) != ingot_kernel_set;
}
