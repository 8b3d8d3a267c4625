/* Folders that are held by a descriptor, so that nothing can swap their names meanwhile. */
#ifndef VP_CORE_FILES_FOLDER_H
#define VP_CORE_FILES_FOLDER_H

/* A descriptor, or -1 with errno. The folder need not be readable. */
int vp_folder_open(const char *path);

/* The rest give 0 or an errno value. This one follows no link. */
int vp_folder_open_within(int folder, const char *name, int *opened);
int vp_folder_sync(int folder);
/* Calls `visit` for each entry, until one gives other than 0. A `folder` of -1 has none. */
int vp_folder_visit(int folder, int (*visit)(int folder, const char *name, void *user), void *user);

#endif
