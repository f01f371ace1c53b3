#include "loader/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[1024];

const char *ptx2gfx_loader_error(void)
{
    return message;
}

ptx2gfx_loader_status loader_fail(ptx2gfx_loader_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}
