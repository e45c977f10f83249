/* Printing what comes from a model or a file, so that it stays plain text. */
#ifndef INGOT_PRINT_H
#define INGOT_PRINT_H

#include "formats/flat/report.h"

/* Control characters and broken UTF-8 become '?'. */
void print_text(const char *text);

/* A JSON string, with its quotes. */
void print_json_text(const char *text);

/* The same two for a text with a NUL after it, and perhaps more within. A tab stays a tab. */
void print_line(ingot_text line);
void print_json_line(ingot_text line);

/* "f32[N,3,224,224]" */
void print_port_type(const ingot_port *port);

/* These go to standard error. */
void print_error(const ingot_error *error);
void print_warning(const char *format, ...) PRINTF_LIKE(1);
void print_note(const char *key, int key_width, const char *text);

#endif
