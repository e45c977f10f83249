/* A progress bar on standard error. Unless that is a terminal, it prints nothing. */
#ifndef INGOT_OUTPUT_PROGRESS_H
#define INGOT_OUTPUT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* All zero is a bar that stays hidden. */
typedef struct {
    bool is_shown;
    const char *noun; /* what it counts: "lines" */
    uint64_t total;   /* of the work, in any unit; 0 if that is not known */
    uint64_t started;
    uint64_t drawn;
    int width; /* of what is on the screen */
} progress_bar;

void progress_start(progress_bar *bar, const char *noun, uint64_t total);

/* `count` things are finished, which is `done` of the total. It is cheap to call often. */
void progress_update(progress_bar *bar, uint64_t count, uint64_t done);

/* Makes room for a line of other text. The next update brings the bar back. */
void progress_erase(progress_bar *bar);

/* Erases it for good. */
void progress_end(progress_bar *bar);

#endif
