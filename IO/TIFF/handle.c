/* libtiff on an open file, with its messages turned into our errors. */
#include "IO/TIFF/handle.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The file ---- */

static vp_status read_ahead(vp_tiff_handle *handle, void *data, size_t bytes)
{
    uint64_t at = handle->position;
    vp_status status = vp_file_check_range(&handle->file, at, bytes);
    if (status == VP_OK &&
        (at < handle->ahead_offset || at + bytes > handle->ahead_offset + handle->ahead_bytes)) {
        handle->ahead_offset = at;
        handle->ahead_bytes =
            (size_t)vp_least(sizeof handle->ahead, (int64_t)(handle->file.bytes - at));
        status = vp_file_read(&handle->file, at, handle->ahead, handle->ahead_bytes);
    }
    if (status != VP_OK) handle->ahead_bytes = 0;
    if (status == VP_OK && bytes > 0)
        memcpy(data, handle->ahead + (at - handle->ahead_offset), bytes);
    return status;
}

static tmsize_t read_bytes(thandle_t user, void *data, tmsize_t bytes)
{
    vp_tiff_handle *handle = user;
    if (handle->file_status == VP_OK)
        handle->file_status =
            handle->writing || (size_t)bytes > sizeof handle->ahead
                ? vp_file_read(&handle->file, handle->position, data, (size_t)bytes)
                : read_ahead(handle, data, (size_t)bytes);
    if (handle->file_status != VP_OK) return 0;
    handle->position += (uint64_t)bytes;
    return bytes;
}

static tmsize_t write_bytes(thandle_t user, void *data, tmsize_t bytes)
{
    vp_tiff_handle *handle = user;
    if (handle->file_status == VP_OK && !handle->false_end)
        handle->file_status = vp_file_write(&handle->file, handle->position, data, (size_t)bytes);
    if (handle->file_status != VP_OK) return 0;
    handle->position += (uint64_t)bytes;
    if (handle->position > handle->file.bytes) handle->file.bytes = handle->position;
    return bytes;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    vp_tiff_handle *handle = user;
    if (whence == SEEK_CUR) offset += handle->position;
    if (whence == SEEK_END) offset += handle->false_end ? handle->false_end : handle->file.bytes;
    handle->position = offset;
    return offset;
}

static toff_t file_bytes(thandle_t user)
{
    return ((const vp_tiff_handle *)user)->file.bytes;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

/* ---- Messages ---- */

/* errno alone proves nothing, since malloc() may set it and still succeed. */
static void note_lack(vp_tiff_handle *handle, const char *format)
{
    static const char *const words[] = {"emory", "alloc", "o space", "Registering anonymous"};
    for (size_t i = 0; i < VP_COUNT(words) && errno == ENOMEM; i++)
        handle->lacked_memory |= strstr(format, words[i]) != NULL;
}

VP_PRINTF(2, 0) static void note_error(vp_tiff_handle *handle, const char *format, va_list values)
{
    note_lack(handle, format);
    if (!handle->complaint[0])
        vsnprintf(handle->complaint, sizeof handle->complaint, format, values);
}

VP_PRINTF(2, 0) static void note_warning(vp_tiff_handle *handle, const char *format, va_list values)
{
    /* Decoders say these of files that are unusual but sound. */
    static const char *const harmless[] = {"Old-style LZW", "old-style JPEG", "progressive",
                                           "exceeds expected dimensions"};
    for (size_t i = 0; i < VP_COUNT(harmless); i++)
        if (strstr(format, harmless[i])) return;
    note_lack(handle, format);
    if (handle->strict) note_error(handle, format, values);
}

/* The handle whose libtiff calls this thread is making. */
static _Thread_local vp_tiff_handle *entered;

#if TIFFLIB_VERSION >= 20221213 /* 4.5 */

VP_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list values)
{
    (void)tiff, (void)module;
    note_error(user, format, values);
    return 1;
}

VP_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list values)
{
    (void)tiff, (void)module;
    note_warning(user, format, values);
    return 1;
}

static TIFF *open_client(vp_tiff_handle *handle, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        handle->file_status = vp_fail_memory();
        return NULL;
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    TIFF *tiff = TIFFClientOpenExt("TIFF", mode, handle, read_bytes, write_bytes, seek, leave_open,
                                   file_bytes, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else

/* Here the handlers belong to the whole process, so what is not ours goes to the earlier ones. */
static TIFFErrorHandler earlier_on_error, earlier_on_warning;

VP_PRINTF(2, 0) static void on_error(const char *module, const char *format, va_list values)
{
    if (entered)
        note_error(entered, format, values);
    else if (earlier_on_error)
        earlier_on_error(module, format, values);
}

VP_PRINTF(2, 0) static void on_warning(const char *module, const char *format, va_list values)
{
    if (entered)
        note_warning(entered, format, values);
    else if (earlier_on_warning)
        earlier_on_warning(module, format, values);
}

static void install_handlers(void)
{
    earlier_on_error = TIFFSetErrorHandler(on_error);
    earlier_on_warning = TIFFSetWarningHandler(on_warning);
}

static TIFF *open_client(vp_tiff_handle *handle, const char *mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    return TIFFClientOpen("TIFF", mode, handle, read_bytes, write_bytes, seek, leave_open,
                          file_bytes, NULL, NULL);
}

#endif

void vp_tiff_enter(vp_tiff_handle *handle, bool strict)
{
    entered = handle;
    handle->strict = strict;
    handle->lacked_memory = false;
    handle->complaint[0] = '\0';
    errno = 0;
}

static bool is_set_to_null(TIFF *tiff, uint32_t tag)
{
    void *value = NULL;
    return TIFFGetField(tiff, tag, &value) && !value;
}

/* If libtiff has no memory to copy a text or a table, it sets the tag to NULL without a word. */
static bool has_lost_a_value(TIFF *tiff)
{
    for (int i = 0; i < TIFFGetTagListCount(tiff); i++) {
        const TIFFField *field = TIFFFindField(tiff, TIFFGetTagListEntry(tiff, i), TIFF_ASCII);
        if (field && !TIFFFieldPassCount(field) && is_set_to_null(tiff, TIFFFieldTag(field)))
            return true;
    }
    uint16_t extras = 0, *kinds = NULL, *red = NULL, *green = NULL, *blue = NULL;
    uint32_t bytes = 0;
    void *tables = NULL;
    return is_set_to_null(tiff, TIFFTAG_REFERENCEBLACKWHITE) ||
           (TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) && !(red && green && blue)) ||
           (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras && !kinds) ||
           (TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &bytes, &tables) && bytes && !tables);
}

vp_status vp_tiff_leave(vp_tiff_handle *handle, bool succeeded)
{
    entered = NULL;
    if (handle->file_status != VP_OK) return handle->file_status;
    /* libtiff passes over a tag that it has no memory for, and still succeeds. */
    if (handle->lacked_memory ||
        (errno == ENOMEM && (!succeeded || has_lost_a_value(handle->tiff))))
        return vp_fail_memory();
    if (succeeded && !(handle->strict && handle->complaint[0])) return VP_OK;
    const char *cause = handle->complaint[0] ? handle->complaint : "libtiff gives no reason";
    if (handle->writing) return vp_fail(VP_ERR_IO, "%s", cause);
    return vp_fail(VP_ERR_FORMAT, "the file is damaged: %s", cause);
}

/* libtiff has no call for this, so it appends the strip in pretence. It only hands the data on. */
bool vp_tiff_claim_strip(vp_tiff_handle *handle, uint32_t number, uint64_t offset, size_t bytes)
{
    handle->false_end = offset;
    tmsize_t claimed = TIFFWriteRawStrip(handle->tiff, number, handle->ahead, (tmsize_t)bytes);
    handle->false_end = 0;
    return claimed == (tmsize_t)bytes;
}

vp_status vp_tiff_open(vp_tiff_handle *handle, const vp_file *file, const char *mode)
{
    *handle = (vp_tiff_handle){.file = *file, .writing = mode[0] == 'w'};
    vp_tiff_enter(handle, false);
    handle->tiff = open_client(handle, mode);
    vp_status status = vp_tiff_leave(handle, handle->tiff != NULL);
    if (status != VP_OK) vp_tiff_close(handle);
    return status;
}

void vp_tiff_close(vp_tiff_handle *handle)
{
    if (!handle->tiff) return;
    handle->file_status = VP_ERR_IO;
    vp_tiff_enter(handle, false);
    TIFFClose(handle->tiff);
    vp_tiff_leave(handle, true);
    handle->tiff = NULL;
}
