/* Lists the files of a folder, a glob or standard input. */
#include "file_list.h"

#include "paths.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions that add return 0 or an errno. */

static int add(file_list *list, const char *path)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        char **grown = realloc(list->paths, capacity * sizeof(char *));
        if (!grown) return ENOMEM;
        list->paths = grown;
        list->capacity = capacity;
    }
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    char *copy = strndup(path, length);
    if (copy) list->paths[list->count++] = copy;
    return copy ? 0 : ENOMEM;
}

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

/* Whether it holds the pixels of a header that lies beside it. */
static bool belongs_to_header(const char *path)
{
    char header[PATH_MAX];
    for (const path_pair *pair = path_pairs; pair->header; pair++)
        if (path_change_ending(path, pair->pixels, pair->header, header) &&
            access(header, F_OK) == 0)
            return true;
    return false;
}

static int add_folder(file_list *list, const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries) return errno;
    const char *slash = folder[path_name_at(folder)] ? "/" : "";
    int error = 0;
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            error = errno;
            break;
        }
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s", folder, slash, entry->d_name) >= PATH_MAX)
            error = ENAMETOOLONG;
        else if (entry->d_name[0] != '.' && (entry->d_type == DT_REG || !is_folder(path)) &&
                 !belongs_to_header(path))
            error = add(list, path);
    }
    closedir(entries);
    return error;
}

/* A folder that cannot be read may hold some of the files. */
static int is_fatal(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

static int add_matches(file_list *list, const char *pattern)
{
    glob_t found = {0};
    const int result = glob(pattern, GLOB_NOSORT, is_fatal, &found);
    int error = result == GLOB_NOSPACE ? ENOMEM : result == GLOB_ABORTED ? EACCES : 0;
    for (size_t i = 0; result == 0 && !error && i < found.gl_pathc; i++)
        error = add(list, found.gl_pathv[i]);
    globfree(&found);
    return error;
}

/* As for `read`, a name that exists is no glob. */
static int add_named(file_list *list, const char *files)
{
    struct stat found;
    if (stat(files, &found) != 0) return add_matches(list, files);
    return S_ISDIR(found.st_mode) ? add_folder(list, files) : add(list, files);
}

static int add_lines(file_list *list)
{
    char *line = NULL;
    size_t capacity = 0;
    int error = 0;
    for (ssize_t length; !error && (length = getline(&line, &capacity, stdin)) > 0;) {
        length -= line[length - 1] == '\n';
        length -= length > 0 && line[length - 1] == '\r';
        line[length] = '\0';
        if (length > 0) error = strlen(line) < (size_t)length ? EILSEQ : add(list, line);
    }
    if (!error && !feof(stdin)) error = errno;
    free(line);
    return error;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

outcome file_list_make(const char *files, file_list *list)
{
    const bool from_lines = strcmp(files, "-") == 0;
    const int error = from_lines ? add_lines(list) : add_named(list, files);
    if (from_lines && error == EILSEQ)
        return complain(WRONG_USAGE,
                        "--each - takes a path on each line, but there is a zero byte");
    if (error) return complain(FAILURE, "--each: cannot list \"%s\": %s", files, strerror(error));
    if (list->count == 0 && from_lines)
        return complain(FAILURE, "--each: standard input names no file");
    if (list->count == 0 && is_folder(files))
        return complain(FAILURE,
                        "--each: no file is in the folder \"%s\"; for its subfolders, give '%s/*'",
                        files, files);
    if (list->count == 0) return complain(FAILURE, "--each: no file matches \"%s\"", files);
    if (!from_lines) qsort(list->paths, list->count, sizeof(char *), by_name);
    return SUCCESS;
}

bool file_list_add_inputs(const char *path, file_list *list)
{
    const size_t name = path_name_at(path);
    counter number;
    char pattern[PATH_MAX];
    if (add_named(list, path) == ENOMEM) return false;
    if (path_count_counters(path + name, &number) != 1) return true;
    snprintf(pattern, sizeof pattern, "%.*s*[0-9]%s", (int)(name + number.begin), path,
             path + name + number.end);
    return add_matches(list, pattern) != ENOMEM;
}

void file_list_free(file_list *list)
{
    for (size_t i = 0; i < list->count; i++) free(list->paths[i]);
    free(list->paths);
    *list = (file_list){0};
}
