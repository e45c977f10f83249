/* Threads and monitors on POSIX systems. */
#include "runtime/os/os.h"

#if OS_POSIX && HAS_THREADS

#include <sched.h>
#include <signal.h>
#include <unistd.h>

bool os_monitor_create(os_monitor *monitor)
{
    if (pthread_mutex_init(&monitor->mutex, NULL) != 0)
        return false;
    if (pthread_cond_init(&monitor->changed, NULL) == 0)
        return true;
    pthread_mutex_destroy(&monitor->mutex);
    return false;
}

void os_monitor_destroy(os_monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void os_lock(os_monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void os_unlock(os_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void os_wait(os_monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void os_wake_all(os_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

ingot_status os_thread_start(os_thread_id *thread, void *(*body)(void *), void *argument,
                             ingot_error *error)
{
    sigset_t all;
    sigset_t old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int number = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return number ? os_fail(error, number, "start a thread", NULL) : INGOT_OK;
}

void os_thread_join(os_thread_id thread)
{
    pthread_join(thread, NULL);
}

os_thread_id os_this_thread(void)
{
    return pthread_self();
}

bool os_is_this_thread(os_thread_id thread)
{
    return pthread_equal(thread, pthread_self());
}

long os_process_id(void)
{
    return getpid();
}

void os_relax(unsigned turn)
{
    if (turn % 256 == 255)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
