/* Files without a name, which vanish with the process however that ends. */
#ifndef VP_CORE_UNNAMED_H
#define VP_CORE_UNNAMED_H

#include <sys/types.h>

/* Each gives -1 and sets errno on failure. */

/* Opens a file in `folder` that can be given a name later. Some file systems have none, NFS too. */
int vp_unnamed_open(const char *folder, mode_t mode);
/* Names it, relative to the descriptor `folder`. This never replaces a file. */
int vp_unnamed_link(int file, int folder, const char *name);

/* Opens a file that will never have a name, on any file system. */
int vp_scratch_open(const char *folder);

#endif
