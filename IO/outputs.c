/* The files of one write. */
#include "IO/outputs.h"

#include "Core/error.h"
#include "IO/replace.h"
#include "IO/support.h"

#include <string.h>

typedef struct vp_output_file {
    char *path;
    vp_replacement replacement;
    struct stat stamp;
} output_file;

vp_status vp_outputs_add(vp_outputs *outputs, const char *path, vp_file *file)
{
    output_file *files = vp_grow(outputs->files, outputs->count, &outputs->capacity, sizeof *files);
    if (!files) return vp_fail_memory();
    outputs->files = files;
    output_file *added = &files[outputs->count];
    *added = (output_file){strdup(path)};
    if (!added->path) return vp_fail_memory();
    outputs->count++;
    vp_status status = vp_replacement_begin(&added->replacement, added->path);
    *file = added->replacement.file;
    return status;
}

vp_status vp_outputs_close(vp_outputs *outputs)
{
    vp_status status = VP_OK;
    while (status == VP_OK && outputs->closed < outputs->count)
        status = vp_replacement_close(&outputs->files[outputs->closed++].replacement);
    return status;
}

vp_status vp_outputs_commit(vp_outputs *outputs)
{
    output_file *files = outputs->files;
    size_t count = outputs->count;
    vp_status status = VP_OK;
    /* One rename is atomic, but several are not. All the old files go before any new one comes, so
     * that even a killed process leaves no new header with old pixels. */
    for (size_t i = count; count > 1 && status == VP_OK && i-- > 0;)
        status = vp_replacement_set_aside(&files[i].replacement);
    for (size_t i = 0; i < count && status == VP_OK; i++)
        status = vp_replacement_commit(&files[i].replacement, &files[i].stamp);
    for (size_t i = 0; i < count; i++) {
        if (status != VP_OK && count > 1) vp_replacement_undo(&files[i].replacement);
        vp_replacement_end(&files[i].replacement);
    }
    outputs->committed = status == VP_OK;
    return status;
}

bool vp_outputs_changed(const vp_outputs *outputs)
{
    for (size_t i = 0; outputs->committed && i < outputs->count; i++)
        if (!vp_path_is_unchanged(outputs->files[i].path, &outputs->files[i].stamp)) return true;
    return false;
}

void vp_outputs_free(vp_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        vp_replacement_end(&outputs->files[i].replacement);
        free(outputs->files[i].path);
    }
    free(outputs->files);
    *outputs = (vp_outputs){0};
}
