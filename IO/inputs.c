/* The files that an image is read from. */
#include "IO/inputs.h"

#include "Core/error.h"
#include "IO/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct vp_input_file {
    char *path;
    struct stat stamp;
} input_file;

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
    return vp_file_open(added->path, file, &added->stamp);
}

const char *vp_inputs_path(const vp_inputs *inputs, size_t index)
{
    return inputs->files[index].path;
}

vp_status vp_inputs_open(const vp_inputs *inputs, size_t index, vp_file *file)
{
    struct stat opened;
    vp_status status = vp_file_open(inputs->files[index].path, file, &opened);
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
