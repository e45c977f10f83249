#include "formats/base/report.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    char *next;
    char *last; /* kept for the NUL */
} pen;

static void put_string(pen *to, const char *string, size_t limit)
{
    for (size_t i = 0; i < limit && string[i] && to->next < to->last; i++) {
        bool is_control = (unsigned char)string[i] < ' ' || string[i] == 0x7f;
        *to->next++ = (char)(is_control ? '?' : string[i]);
    }
}

static void put_unsigned(pen *to, unsigned long long number)
{
    char digits[20];
    size_t first = sizeof digits;

    /* Long division by 16 bits at a time, which spares small targets the library's. */
    do {
        uint32_t rest = 0;
        for (int part = 0; part < 4; part++) {
            rest = rest << 16 | (uint32_t)(number >> 48);
            number = number << 16 | rest / 10;
            rest %= 10;
        }
        digits[--first] = (char)('0' + rest);
    } while (number);
    put_string(to, digits + first, sizeof digits - first);
}

static void put_signed(pen *to, long long number)
{
    if (number < 0)
        put_string(to, "-", 1);
    put_unsigned(to, number < 0 ? 0 - (unsigned long long)number : (unsigned long long)number);
}

/* Steps over `word` if the format goes on with it. */
static bool accept(const char **format, const char *word)
{
    size_t length = 0;

    for (; word[length]; length++)
        if ((*format)[length] != word[length])
            return false;
    *format += length;
    return true;
}

static void append(char *text, size_t capacity, const char *format, va_list arguments)
{
    pen to = {text + strlen(text), text + capacity - 1};

    while (*format) {
        if (accept(&format, "%s")) {
            put_string(&to, va_arg(arguments, const char *), SIZE_MAX);
        } else if (accept(&format, "%.*s")) {
            size_t limit = (size_t)va_arg(arguments, int);
            put_string(&to, va_arg(arguments, const char *), limit);
        } else if (accept(&format, "%d")) {
            put_signed(&to, va_arg(arguments, int));
        } else if (accept(&format, "%lld")) {
            put_signed(&to, va_arg(arguments, long long));
        } else if (accept(&format, "%u")) { /* NOLINT(bugprone-branch-clone): the types differ */
            put_unsigned(&to, va_arg(arguments, unsigned));
        } else if (accept(&format, "%zu")) {
            put_unsigned(&to, va_arg(arguments, size_t));
        } else if (accept(&format, "%llu")) {
            put_unsigned(&to, va_arg(arguments, unsigned long long));
        } else {
            format += format[0] == '%' && format[1] == '%';
            put_string(&to, format++, 1);
        }
    }
    *to.next = '\0';
}

void text_append(char *text, size_t capacity, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(text, capacity, format, arguments);
    va_end(arguments);
}

void message_omit(ingot_error *error, ingot_status status)
{
    if (!error)
        return;
    error->status = status;
    error->node = INGOT_NO_NODE;
    error->needed_bytes = 0;
    error->message[0] = '\0';
    report_append(error, "%s", ingot_status_text(status));
}

void message_write(ingot_error *error, ingot_status status, const char *format, ...)
{
    va_list arguments;

    if (!error)
        return;
    message_omit(error, status);
    error->message[0] = '\0';
    va_start(arguments, format);
    append(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void message_append(ingot_error *error, const char *format, ...)
{
    va_list arguments;

    if (!error)
        return;
    va_start(arguments, format);
    append(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void message_prepend(ingot_error *error, const char *format, ...)
{
    va_list arguments;

    if (!error)
        return;
    /* The old text waits at the end of the buffer. A long one loses its tail to the prefix. */
    size_t capacity = sizeof error->message;
    size_t kept = strlen(error->message);
    if (kept > capacity * 7 / 8)
        kept = capacity * 7 / 8;
    char *parked = memmove(error->message + capacity - kept, error->message, kept);

    error->message[0] = '\0';
    va_start(arguments, format);
    append(error->message, capacity - kept, format, arguments);
    va_end(arguments);

    size_t length = strlen(error->message);
    memmove(error->message + length, parked, kept);
    error->message[length + kept] = '\0';
}

void report_needed(ingot_error *error, uint64_t bytes)
{
    if (error)
        error->needed_bytes = bytes;
}

const char *ingot_status_text(ingot_status status)
{
#define STATUS_TEXT(name, number, text) [name] = (text),
    static const char *const texts[] = {INGOT_STATUS_LIST(STATUS_TEXT)};

    return status >= 0 && status < INGOT_STATUS_COUNT ? texts[status] : "unknown status";
}
