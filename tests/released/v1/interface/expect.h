/* A program as a user of release 1.0 could have written it. It uses the whole interface, and
 * expects what the headers promise. The models are described in ../../generate/samples.py. */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdbool.h>
#include <string.h>

#include "ingot.h"
#include "ingot_convert.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Each ends the program if it does not hold. A call is given `&last_error`. */
#define EXPECT(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define SUCCEEDS(call) EXPECT((call) == INGOT_OK)
#define FAILS(call, expected) EXPECT((call) == (expected) && last_error.status == (expected))

extern ingot_error last_error;

__attribute__((noreturn)) void give_up(const char *file, int line, const char *condition);

/* Something of the headers, and whether it is as it was released. */
typedef struct {
    const char *name;
    bool holds;
} pin;

#define PIN(name, holds) \
    {                    \
        name, holds      \
    }
#define EXPECT_PINS(pins) expect_pins(__FILE__, pins, COUNT(pins))

void expect_pins(const char *file, const pin *, size_t count);

bool same_text(const char *text, const char *expected);
bool near(const void *floats, const float *expected, size_t count);

/* As near, for the numbers that follow. */
#define NEAR(floats, ...) \
    near(floats, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

ingot_model open_model(ingot_arena *, const char *path);
ingot_session start_session(ingot_arena *, ingot_model);

/* A file's bytes, aligned, until the next call. */
void *read_file(const char *path, size_t *bytes);

/* A path in the folder that the program may write to, until the next call. */
const char *scratch_path(const char *name);

/* An input of the model `colors`, and a check that the model gives its scores. */
ingot_tensor colors_input(void);
bool are_colors_scores(const ingot_tensor *);
void expect_colors(ingot_arena *, ingot_model);

void check_numbers(void);
void check_layouts(void);
void check_signatures(void);

/* Each is given an empty arena. */
void check_arenas(ingot_arena *);
void check_models(ingot_arena *);
void check_sessions(ingot_arena *);
void check_custom_operators(ingot_arena *);
void check_text(ingot_arena *);
void check_converter(ingot_arena *);
void check_converter_options(ingot_arena *);

#endif
