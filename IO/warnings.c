/* The warnings about one image that is read. */
#include "IO/warnings.h"

#include "Core/error.h"
#include "Core/text.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_repeat(vp_warnings *warnings, const char *format)
{
    for (int i = 0; i < VP_WARNING_KINDS; i++) {
        const char *kind = NULL;
        if (atomic_compare_exchange_strong(&warnings->given[i], &kind, format)) return false;
        if (kind == format) return true;
    }
    return false;
}

void vp_warn_once(vp_warnings *warnings, const char *format, ...)
{
    if (!warnings) return;
    if (is_repeat(warnings, format)) {
        atomic_fetch_add(&warnings->repeats, 1);
        return;
    }
    char message[VP_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vp_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    vp_warn(warnings->filter, "%s", message);
}
