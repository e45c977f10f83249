/* The words that an option's value may be. Its placeholder either spells them in lower case, as
 * "f16|int8" and "N|auto" do, or stands for a list that is kept elsewhere, as "TARGET" does. */
#ifndef INGOT_OPTIONS_CHOICES_H
#define INGOT_OPTIONS_CHOICES_H

#include "tools/cli/options/options.h"

/* It need not end in a NUL. Its `data` is NULL past the last. */
ingot_text option_choice(const option_row *option, size_t index);

/* Appends them, as in "cls, max or mean". */
void append_choices(char *text, size_t capacity, const option_row *option);

/* The place of `value` among them, from 1; or an error of usage that names the closest. */
ingot_status read_choice(cli *program, const option_row *option, const char *value,
                         uint32_t *place);

/* Whether the help must list them: the placeholder does not, and no CPU changes them. */
bool has_hidden_choices(const option_row *option);

#endif
