/* That the public headers declare nothing which the frozen programs leave out. What a release adds
 * to them goes into that release's own folder. */
#include <ctype.h>
#include <glob.h>
#include <string.h>

#include "tests/unit/support/test.h"

static const char *const headers[] = {"runtime/ingot.h", "tools/convert/ingot_convert.h"};

/* A C file, with spaces for its comments. */
static char *read_code(const char *path)
{
    char *code = (char *)test_read_file(path).data;

    for (char *at = code; (at = strstr(at, "/*"));)
        memset(at, ' ', (size_t)(strstr(at, "*/") + 2 - at));
    return code;
}

static const char *read_programs(void)
{
    const char *all = "";
    glob_t sources;

    ck_assert_int_eq(glob("tests/released/*/interface/*.c", 0, NULL, &sources), 0);
    ck_assert_int_eq(glob("tests/released/*/emitted/*.h", GLOB_APPEND, NULL, &sources), 0);
    for (size_t i = 0; i < sources.gl_pathc; i++)
        all = test_format("%s\n%s", all, read_code(sources.gl_pathv[i]));
    globfree(&sources);
    return all;
}

static int word_length(const char *text)
{
    int length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* The next identifier or number from *at on, or NULL. It moves past that. */
static const char *next_word(const char **at)
{
    while (**at && !word_length(*at))
        ++*at;

    const char *word = test_format("%.*s", word_length(*at), *at);
    *at += strlen(word);
    return *word ? word : NULL;
}

static bool has_words(const char *code, const char *words)
{
    for (const char *at = code; (at = strstr(at + 1, words));)
        if (!word_length(at - 1) && word_length(at) == word_length(words))
            return true;
    return false;
}

static bool is_plumbing(const char *name)
{
    const char *ending = strrchr(name, '_');

    return strcmp(ending, "_H") == 0 || strcmp(ending, "_ENUMERATOR") == 0;
}

LOOP_TEST(each_function_is_called_and_each_type_constant_and_macro_is_named, COUNT_OF(headers))
{
    const char *programs = read_programs();
    const char *at = read_code(headers[_i]);
    int functions = 0;

    for (const char *name; (name = next_word(&at));) {
        bool is_function = *name == 'i' && *at == '(';

        if (strncasecmp(name, "ingot_", 6) != 0 || is_plumbing(name))
            continue;
        ck_assert_msg(has_words(programs, is_function ? test_format("%s(", name) : name),
                      "no program in tests/released uses %s", name);
        functions += is_function;
    }
    ck_assert_int_gt(functions, 0);
}

/* The name in "TYPE name", "TYPE name[N]" or "TYPE (*name)(...)". */
static const char *declared_name(const char *declaration)
{
    const char *pointer = strstr(declaration, "(*");
    const char *at = test_format("%.*s", (int)strcspn(declaration, "["), declaration);
    const char *name = NULL;

    if (pointer)
        return next_word(&pointer);
    for (const char *word; (word = next_word(&at));)
        name = word;
    return name;
}

static void assert_fields_are_pinned(const char *programs, const char *type, const char *body)
{
    for (size_t length; body[length = strcspn(body, ";}")] == ';'; body += length + 1) {
        const char *field = declared_name(test_format("%.*s", (int)length, body));

        if (strcmp(field, "unused") != 0 && strcmp(field, "reserved") != 0)
            ck_assert_msg(has_words(programs, test_format("FIELD(%s, %s,", type, field)),
                          "no program in tests/released pins %s.%s", type, field);
    }
}

LOOP_TEST(each_field_is_pinned, COUNT_OF(headers))
{
    const char *opening = "typedef struct ";
    const char *programs = read_programs();
    int structs = 0;

    for (const char *at = read_code(headers[_i]); (at = strstr(at, opening));) {
        at += strlen(opening);

        const char *type = next_word(&at);
        if (strncmp(at, " {", 2) == 0) {
            assert_fields_are_pinned(programs, type, at + 2);
            structs++;
        }
    }
    ck_assert_int_gt(structs, 0);
}
