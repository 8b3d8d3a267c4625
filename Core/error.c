/* The calling thread's reason for failing, and the library's version. */
#include "Core/error.h"

#include "Core/text.h"

#include <stdarg.h>
#include <string.h>

static _Thread_local char last_message[VP_MESSAGE_BYTES];
static _Thread_local vp_status last_status;
static _Thread_local unsigned failure_count;

vp_status vp_fail(vp_status status, const char *format, ...)
{
    /* An argument may be the previous message. */
    char message[VP_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vp_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
    failure_count++;
    return status;
}

const char *vp_last_error(void)
{
    return last_message;
}

vp_status vp_last_status(void)
{
    return last_status == VP_OK ? VP_ERR_ARGUMENT : last_status;
}

unsigned vp_failure_count(void)
{
    return failure_count;
}

vp_status vp_fail_null(void)
{
    return last_status != VP_OK ? last_status : vp_fail(VP_ERR_ARGUMENT, "a handle is NULL");
}

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *vp_version(void)
{
    return VERSION(VP_VERSION_MAJOR, VP_VERSION_MINOR, VP_VERSION_PATCH);
}
