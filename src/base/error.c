#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void mcr_error_set(struct mcr_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}
