#include "tools/cli/decimal.h"

#include <math.h>
#include <string.h>

enum { FLOAT_DIGITS = 9, LEAST_PLAIN_EXPONENT = -4 };

char *format_integer(char *text, uint64_t number)
{
    char *end = text + 1;

    for (uint64_t rest = number / 10; rest; rest /= 10)
        end++;
    for (char *digit = end; digit > text; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

/* For exponents from -32 to 55. */
static double power_of_ten(int exponent)
{
    static const double coarse[] = {1e-32, 1e-24, 1e-16, 1e-8, 1,   1e8,
                                    1e16,  1e24,  1e32,  1e40, 1e48};
    static const double fine[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    unsigned index = (unsigned)(exponent + 32);

    return coarse[index / 8] * fine[index % 8];
}

/* The nine leading digits of a positive float, and the power of ten of the first. They are within
 * 6e-9 of it, relatively, and the midpoint to the next float is 3e-8 away at least: so the rounding
 * of doubles can do no harm. */
static uint32_t leading_digits(double number, int *exponent)
{
    uint64_t bits = 0;

    memcpy(&bits, &number, sizeof bits);
    *exponent = (int)(((int)(bits >> 52) - 1023) * 0.30103 + 64) - 64; /* or one too low */
    *exponent += number * power_of_ten(FLOAT_DIGITS - 1 - *exponent) + 0.5 >= 1e9;
    return (uint32_t)lrint(number * power_of_ten(FLOAT_DIGITS - 1 - *exponent));
}

static char *write_three_digits(char *text, uint32_t number)
{
    text[0] = (char)('0' + number / 100);
    text[1] = (char)('0' + number / 10 % 10);
    text[2] = (char)('0' + number % 10);
    return text + 3;
}

static char *write_nine_digits(char *text, uint32_t number)
{
    text = write_three_digits(text, number / 1000000);
    text = write_three_digits(text, number / 1000 % 1000);
    return write_three_digits(text, number % 1000);
}

static char *trim_zeros(char *end)
{
    while (end[-1] == '0' && end[-2] != '.')
        end--;
    return end;
}

char *format_float(char *text, float number)
{
    int exponent = 0;

    if (!isfinite(number))
        return (char *)memcpy(text, "null", sizeof "null") + strlen("null");
    *text = '-';
    text += signbit(number) != 0; /* a branch here would be a coin toss */

    uint32_t digits = number == 0 ? 0 : leading_digits(fabs((double)number), &exponent);
    if (exponent < 0 && exponent >= LEAST_PLAIN_EXPONENT) {
        memcpy(text, "0.000", sizeof "0.000");
        return trim_zeros(write_nine_digits(text + 1 - exponent, digits));
    }

    int whole_digits = exponent > 0 && exponent < FLOAT_DIGITS - 1 ? exponent + 1 : 1;
    char *end = write_nine_digits(text + 1, digits);
    for (int i = 0; i < whole_digits; i++)
        text[i] = text[i + 1];
    text[whole_digits] = '.';
    end = trim_zeros(end);
    if (exponent == whole_digits - 1)
        return end;
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    return format_integer(end, (uint64_t)(exponent < 0 ? -exponent : exponent));
}
