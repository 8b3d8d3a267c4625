/* Starting the DICOM helper, and asking it. */
#include "IO/DICOM/client.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef VP_INSTALLED_IN
#define VP_INSTALLED_IN "/usr/local/lib"
#endif

static const char helper_name[] = "voxpipe-dicom";

/* It lies beside the library. A program that has the static one finds it beside itself, or where
 * voxpipe was installed. The caller frees the path. */
static char *find_helper(void)
{
    Dl_info library = {0};
    struct link_map *object = NULL;
    const bool is_known = dladdr1(helper_name, &library, (void **)&object, RTLD_DL_LINKMAP);
    const bool is_static = is_known && !*object->l_name;
    char *real = is_known ? realpath(is_static ? "/proc/self/exe" : library.dli_fname, NULL) : NULL;
    char *path = real ? vp_path_beside(real, helper_name) : NULL;
    free(real);
    if (path && is_static && access(path, X_OK) != 0) {
        free(path);
        path = vp_path_beside(VP_INSTALLED_IN "/", helper_name);
    }
    if (path && access(path, X_OK) == 0) return path;
    vp_fail(VP_ERR_UNSUPPORTED,
            "DICOM needs the program %s, which is %s. If voxpipe was built without it, install "
            "GDCM (libgdcm-dev) "
            "and build again with -DVOXPIPE_DICOM=ON",
            helper_name,
            is_static ? "neither beside this program nor in " VP_INSTALLED_IN
                        "; copy it from voxpipe's lib folder to beside this program"
                      : "not beside voxpipe's library");
    free(path);
    return NULL;
}

/* In a group of its own, so that Ctrl-C cancels the update and does not break it. Gives an errno.
 */
static int spawn(char *path, int socket, pid_t *process)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t options;
    int error = posix_spawn_file_actions_init(&files);
    if (error) return error;
    error = posix_spawnattr_init(&options);
    if (!error) {
        sigset_t none, all;
        sigemptyset(&none);
        sigfillset(&all);
        posix_spawnattr_setsigmask(&options, &none);
        posix_spawnattr_setsigdefault(&options, &all);
        posix_spawnattr_setflags(&options, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                               POSIX_SPAWN_SETPGROUP);
        error = posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
        for (int output = STDOUT_FILENO; output <= STDERR_FILENO && !error; output++)
            error = posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
        if (!error)
            error = posix_spawn(process, path, &files, &options, (char *[]){path, NULL}, environ);
        posix_spawnattr_destroy(&options);
    }
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static vp_status start(vp_dicom_client *client)
{
    char *path = find_helper();
    if (!path) return VP_ERR_UNSUPPORTED;
    int ends[2] = {-1, -1};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    if (!error) {
        error = spawn(path, ends[1], &client->process);
        close(ends[1]);
        if (error) close(ends[0]);
    }
    client->socket = ends[0];
    client->owner = getpid();
    if (error) {
        client->process = 0;
        vp_fail_system(error);
        vp_fail(VP_ERR_IO, "\"%s\" cannot be started: %s", path, vp_last_error());
    }
    free(path);
    return error ? VP_ERR_IO : VP_OK;
}

/* The helper ends when it finds the socket closed. Gives its wait status, or 0 if that is lost. */
static int stop(vp_dicom_client *client)
{
    int outcome = 0;
    if (!client->process) return outcome;
    const bool is_ours = client->owner == getpid();
    if (is_ours) shutdown(client->socket, SHUT_RDWR);
    close(client->socket);
    while (is_ours && waitpid(client->process, &outcome, 0) < 0 && errno == EINTR) continue;
    client->process = 0;
    return outcome;
}

void vp_dicom_hang_up(vp_dicom_client *client)
{
    stop(client);
    free(client->answer);
    *client = (vp_dicom_client){0};
}

static bool transfer(const vp_dicom_client *client, void *data, size_t bytes, bool sending)
{
    for (size_t done = 0; done < bytes;) {
        char *at = (char *)data + done;
        ssize_t moved = sending ? send(client->socket, at, bytes - done, MSG_NOSIGNAL)
                                : recv(client->socket, at, bytes - done, MSG_WAITALL);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        done += (size_t)moved;
    }
    return true;
}

static vp_status fail_lost(vp_dicom_client *client)
{
    enum { CANNOT_LOAD = 127 };
    int outcome = stop(client);
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == CANNOT_LOAD)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%s cannot start; install GDCM's libraries (on Debian, libgdcm3.0)",
                       helper_name);
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL)
        return vp_fail(VP_ERR_MEMORY, "%s was killed, perhaps for lack of memory", helper_name);
    return vp_fail(VP_ERR_FORMAT, "the file is truncated or damaged: GDCM gave up on it");
}

vp_status vp_dicom_ask(vp_dicom_client *client, const char *path, int64_t frame)
{
    if (client->owner != getpid()) stop(client);
    vp_status status = client->process ? VP_OK : start(client);
    if (status != VP_OK) return status;
    vp_dicom_request request = {frame, strlen(path)};
    vp_dicom_reply reply;
    if (!transfer(client, &request, sizeof request, true) ||
        !transfer(client, (char *)path, request.path_bytes, true) ||
        !transfer(client, &reply, sizeof reply, false) || reply.bytes >= PTRDIFF_MAX)
        return fail_lost(client);
    if (reply.bytes >= client->capacity) {
        free(client->answer);
        client->answer = malloc(reply.bytes + 1);
        client->capacity = client->answer ? reply.bytes + 1 : 0;
    }
    if (!client->answer) {
        stop(client);
        return vp_fail_memory();
    }
    if (!transfer(client, client->answer, reply.bytes, false)) return fail_lost(client);
    client->bytes = reply.bytes;
    client->answer[reply.bytes] = '\0';
    return reply.failed ? vp_fail(VP_ERR_FORMAT, "%s", client->answer) : VP_OK;
}
