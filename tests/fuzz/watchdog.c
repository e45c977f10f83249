#include "tests/fuzz/watchdog.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_MICROSECONDS = 50000, MOST_TICKS = 3 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ingot_arena *watched;
static unsigned ticks;

static void *watch(void *unused)
{
    for (;;) {
        usleep(TICK_MICROSECONDS);
        pthread_mutex_lock(&lock);
        if (watched && ++ticks >= MOST_TICKS)
            ingot_arena_reset(watched);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, watch, NULL) != 0 || pthread_detach(thread) != 0)
        abort();
}

void watchdog_start(ingot_arena *arena)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_thread);
    pthread_mutex_lock(&lock);
    watched = arena;
    ticks = 0;
    pthread_mutex_unlock(&lock);
}

bool watchdog_stop(void)
{
    pthread_mutex_lock(&lock);
    bool has_reset = ticks >= MOST_TICKS;
    watched = NULL;
    pthread_mutex_unlock(&lock);
    return has_reset;
}
