#include "tools/cli/print.h"

#include <stdbool.h>
#include <stdio.h>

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

static void print_characters(FILE *stream, const char *string, bool is_json)
{
    for (const unsigned char *text = (const unsigned char *)string; *text;) {
        size_t length = printable_bytes(text);
        if (is_json && (*text == '"' || *text == '\\'))
            putc('\\', stream);
        if (length)
            fwrite(text, 1, length, stream);
        else if (is_json)
            fprintf(stream, "\\u%04x", *text < 0x80 ? *text : 0xfffd);
        else
            putc('?', stream);
        text += length ? length : 1;
    }
}

void print_text(const char *text)
{
    print_characters(stdout, text, false);
}

void print_error(const ingot_error *error)
{
    fputs("ingot: ", stderr);
    print_characters(stderr, error->message, false);
    putc('\n', stderr);
}

void print_json_text(const char *text)
{
    putchar('"');
    print_characters(stdout, text, true);
    putchar('"');
}

void print_port_type(const ingot_port *port)
{
    fputs(port->flags & INGOT_PORT_STATE ? "state " : "", stdout);
    fputs(port->flags & INGOT_PORT_OPTIONAL ? "optional " : "", stdout);
    fputs(port->flags & INGOT_PORT_SEQUENCE ? "sequence of " : "", stdout);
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
