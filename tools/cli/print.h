/* Printing what comes from a model, so that it stays plain text. */
#ifndef INGOT_PRINT_H
#define INGOT_PRINT_H

#include "runtime/ingot.h"

/* Control characters and broken UTF-8 become '?'. */
void print_text(const char *text);

/* A JSON string, with its quotes. */
void print_json_text(const char *text);

/* "f32[N,3,224,224]" */
void print_port_type(const ingot_port *port);

/* The one thing here that goes to standard error. */
void print_error(const ingot_error *error);

#endif
