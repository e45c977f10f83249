#include "tools/cli/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the well-formed, printable character that starts here, or 0. */
static size_t printable_bytes(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    size_t length = *text < 0x80 ? 1 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t point = length == 1 ? *text : *text & 0x7fu >> length;

    if ((*text & 0xc0) == 0x80 || *text >= 0xf8)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fu);
    }
    if (point < least[length] || point == 0x7f || point > 0x10ffff || point >> 11 == 0xd800 >> 11)
        return 0;
    return length;
}

typedef enum { AS_NAME, AS_LINE, AS_JSON } text_style;

static void print_characters(FILE *stream, const char *string, size_t bytes, text_style style)
{
    const unsigned char *text = (const unsigned char *)string;

    for (const unsigned char *end = text + bytes; text < end;) {
        size_t length = *text == '\t' && style == AS_LINE ? 1 : printable_bytes(text);
        if (style == AS_JSON && (*text == '"' || *text == '\\'))
            putc('\\', stream);
        if (length)
            fwrite(text, 1, length, stream);
        else if (style == AS_JSON)
            fprintf(stream, "\\u%04x", *text < 0x80 ? *text : 0xfffd);
        else
            putc('?', stream);
        text += length ? length : 1;
    }
}

void print_text(const char *text)
{
    print_characters(stdout, text, strlen(text), AS_NAME);
}

void print_line(ingot_text line)
{
    print_characters(stdout, line.data, line.bytes, AS_LINE);
}

void print_json_text(const char *text)
{
    print_json_line((ingot_text){.data = text, .bytes = strlen(text)});
}

void print_json_line(ingot_text line)
{
    putchar('"');
    print_characters(stdout, line.data, line.bytes, AS_JSON);
    putchar('"');
}

void print_note(const char *key, int key_width, const char *text)
{
    fprintf(stderr, "%-*s ", key_width, key);
    print_characters(stderr, text, strlen(text), AS_NAME);
    putc('\n', stderr);
}

void print_error(const ingot_error *error)
{
    print_note("ingot:", 0, error->message);
}

void print_warning(const char *format, ...)
{
    ingot_error warning;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    print_note("ingot: warning:", 0, warning.message);
}

void print_port_type(const ingot_port *port)
{
    fputs(port->flags & INGOT_PORT_STATE ? "state " : "", stdout);
    fputs(port->flags & (INGOT_PORT_OPTIONAL | INGOT_PORT_DEFAULT) ? "optional " : "", stdout);
    fputs(port->flags & INGOT_PORT_SEQUENCE ? "sequence of " : "", stdout);
    fputs(port->flags & INGOT_PORT_IMAGE ? "image " : "", stdout);
    fputs(port->flags & INGOT_PORT_CLASS ? "class " : "", stdout);
    printf("%s[%s", ingot_type_name(port->type), port->rank < 0 ? "..." : "");
    for (int axis = 0; axis < port->rank; axis++) {
        if (axis)
            putchar(',');
        if (port->shape[axis] >= 0)
            printf("%lld", (long long)port->shape[axis]);
        else
            print_text(port->symbols[axis] ? port->symbols[axis] : "?");
    }
    putchar(']');
}
