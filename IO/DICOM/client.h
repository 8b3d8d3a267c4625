/* Asking the DICOM helper, which is started at the first question; see protocol.h. */
#ifndef VP_IO_DICOM_CLIENT_H
#define VP_IO_DICOM_CLIENT_H

#include "IO/DICOM/protocol.h"

#include <sys/types.h>
#include <voxpipe/filter.h>

/* Start from {0}. For one thread at a time. */
typedef struct vp_dicom_client {
    pid_t process; /* 0 if none is running */
    pid_t owner;   /* who started it: a child of fork() needs one of its own */
    int socket;
    /* The latest answer, followed by a zero. */
    char *answer;
    size_t bytes, capacity;
} vp_dicom_client;

vp_status vp_dicom_ask(vp_dicom_client *client, const char *path, int64_t frame);
/* Ends the helper and frees the answer. The client can be used again. */
void vp_dicom_hang_up(vp_dicom_client *client);

#endif
