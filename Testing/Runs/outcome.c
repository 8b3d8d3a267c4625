/* Sums up an update in a number. */
#include "Testing/Runs/outcome.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

uint64_t image_hash(vp_image *image)
{
    const unsigned char *bytes = vp_image_map(image, NULL, VP_READ, NULL);
    if (!bytes) return 0;
    const vp_info *info = vp_image_info(image);
    size_t count = vp_type_size(info->type) * (size_t)info->components;
    for (int axis = 0; axis < 4; axis++) count *= (size_t)info->size[axis];
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++) hash = (hash ^ bytes[i]) * 0x100000001b3;
    vp_image_unmap(image);
    return hash;
}

uint64_t update_hash(vp_filter *filter)
{
    return vp_update(filter) == VP_OK ? image_hash(vp_output(filter)) : 0;
}

uint64_t steps_hash(vp_context *where, vp_image *input, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vp_pipeline *own = vp_pipeline_new(where);
    if (input) vp_set(vp_input(own, input), "name", "in");
    const uint64_t hash = update_hash(vp_parse(own, text));
    vp_pipeline_free(own);
    return hash;
}

int entries_in(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    if (listing) closedir(listing);
    return count;
}

int run_program(const char *output, char *const arguments[])
{
    posix_spawn_file_actions_t files;
    if (posix_spawn_file_actions_init(&files) != 0) return -1;
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    int status = -1;
    if (posix_spawnp(&process, arguments[0], &files, NULL, arguments, environ) == 0)
        waitpid(process, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    return status;
}
