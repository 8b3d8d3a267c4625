/* The files that --each names. */
#ifndef VP_COMMAND_FILE_LIST_H
#define VP_COMMAND_FILE_LIST_H

#include "command.h"

/* Start from {0}. */
typedef struct file_list {
    char **paths;
    size_t count, capacity;
} file_list;

/* `files` is a folder, a glob, or "-" for the lines of stdin. Finding none is a failure. */
outcome file_list_make(const char *files, file_list *list);
/* Adds what `read` might open for `path`, and prints nothing. False if memory has run out. */
bool file_list_add_inputs(const char *path, file_list *list);
void file_list_free(file_list *list);

#endif
