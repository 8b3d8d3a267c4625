/* The files that an image is read from. */
#include "Core/Files/inputs.h"

#include "Core/Files/confine.h"
#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/error.h"
#include "Core/grow.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct vp_input_file {
    char *path;
    struct stat stamp;
} input_file;

static vp_status open_file(const vp_inputs *inputs, const char *path, vp_file *file,
                           struct stat *stamp)
{
    return inputs->confined ? vp_file_open_within(path, inputs->folder_bytes, file, stamp)
                            : vp_file_open(path, file, stamp);
}

/* Merely opening a device can have effects, so the kind is checked before. A missing file may be
 * out of its place for a write. */
static vp_status look_at(const vp_inputs *inputs, const char *path)
{
    struct stat facts;
    if (inputs->confined) return VP_OK;
    return stat(path, &facts) == 0 ? vp_file_check_kind(&facts)
                                   : vp_recover_file(path, inputs->pipeline);
}

vp_status vp_inputs_add(vp_inputs *inputs, const char *path, vp_file *file, size_t *index)
{
    *file = (vp_file){path, -1, 0};
    input_file *files = vp_grow(inputs->files, inputs->count, &inputs->capacity, sizeof *files);
    if (!files) return vp_fail_memory();
    inputs->files = files;
    input_file *added = &files[inputs->count];
    *added = (input_file){strdup(path)};
    if (!added->path) return vp_fail_memory();
    *index = inputs->count++;
    vp_status status = look_at(inputs, path);
    return status == VP_OK ? open_file(inputs, added->path, file, &added->stamp) : status;
}

vp_status vp_inputs_add_named(vp_inputs *inputs, const char *header, const char *name,
                              vp_file *file, size_t *index)
{
    *file = (vp_file){name, -1, 0};
    if (inputs->confined && name[0] == '/') return vp_fail_confined("absolute path");
    char *path = vp_path_beside(header, name);
    vp_status status = path ? vp_inputs_add(inputs, path, file, index) : vp_fail_memory();
    if (status != VP_OK) file->path = name;
    free(path);
    return status;
}

const char *vp_inputs_path(const vp_inputs *inputs, size_t index)
{
    return inputs->files[index].path;
}

vp_status vp_inputs_open(const vp_inputs *inputs, size_t index, vp_file *file)
{
    struct stat opened;
    vp_status status = open_file(inputs, inputs->files[index].path, file, &opened);
    if (status != VP_OK || vp_stamps_match(&opened, &inputs->files[index].stamp)) return status;
    vp_file_close(file);
    return vp_fail_changed();
}

vp_status vp_inputs_close(const vp_inputs *inputs, size_t index, vp_file *file, vp_status status)
{
    struct stat now;
    if (file->descriptor >= 0 && status != VP_ERR_CANCELLED) {
        if (fstat(file->descriptor, &now) != 0)
            status = vp_fail_system(errno);
        else if (!vp_stamps_match(&now, &inputs->files[index].stamp))
            status = vp_fail_changed();
    }
    vp_file_close(file);
    return status;
}

bool vp_inputs_changed(const vp_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!vp_path_is_unchanged(inputs->files[i].path, &inputs->files[i].stamp)) return true;
    return false;
}

void vp_inputs_free(vp_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) free(inputs->files[i].path);
    free(inputs->files);
    *inputs = (vp_inputs){0};
}
