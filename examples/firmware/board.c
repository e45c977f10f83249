#include "board.h"

#include <string.h>

enum { HOST_PRINT = 0x04, HOST_EXIT = 0x20, APPLICATION_EXIT = 0x20026, FAULTED = 70 };

/* From the linker script. */
extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void board_reset(void);

int32_t board_call_host(int32_t operation, const void *arguments)
{
    register int32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = arguments;

    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void board_print(const char *text)
{
    board_call_host(HOST_PRINT, text);
}

void board_print_number(const char *label, uint32_t number)
{
    char text[] = " 4294967295\n";
    char *first = strchr(text, '\n');

    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    *--first = ' ';
    board_print(label);
    board_print(first);
}

static void leave(int status)
{
    board_call_host(HOST_EXIT, (const int32_t[]){APPLICATION_EXIT, status});
}

static void fault(void)
{
    board_print("fault\n");
    leave(FAULTED);
}

void board_reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: turns the floating-point unit on */
    __asm__ volatile("dsb; isb");
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    leave(main());
}

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {board_reset, fault, fault}};
