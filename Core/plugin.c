/* Loads a shared library of filters. */
#include "Core/builtin.h"
#include "Core/error.h"
#include "Core/parameter.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static vp_status open_library(const char *path, void **library)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        return vp_fail(VP_ERR_IO, "%s", strerror(errno));
    if (!S_ISREG(file.st_mode)) return vp_fail(VP_ERR_IO, "it is not a regular file");
    /* Without a slash, the loader would search the system's folders. */
    char *full = realpath(path, NULL);
    if (!full) return vp_fail(VP_ERR_IO, "%s", strerror(errno));
    *library = dlopen(full, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    vp_status status = VP_OK;
    if (!*library) {
        const char *reason = dlerror();
        size_t length = strlen(full);
        if (strncmp(reason, full, length) == 0 && reason[length] == ':') reason += length + 2;
        status = vp_fail(VP_ERR_FORMAT, "it is not a shared library that works here: %s", reason);
    }
    free(full);
    return status;
}

static vp_status check_filters(vp_context *context, const vp_filter_class *const *filters)
{
    if (!filters || !*filters) return vp_fail(VP_ERR_FORMAT, "it lists no filter");
    for (const vp_filter_class *const *own = filters; *own; own++) {
        vp_status status = vp_filter_class_check(*own);
        if (status != VP_OK)
            return vp_fail(status, "its filter number %td: %s", own - filters + 1, vp_last_error());
        const vp_filter_class *known = vp_context_find_added(context, (*own)->name);
        for (const vp_filter_class *const *earlier = filters; earlier < own; earlier++)
            if (strcmp((*earlier)->name, (*own)->name) == 0) known = *earlier;
        if (known && known != *own)
            return vp_fail(VP_ERR_ARGUMENT, "there is a filter '%s' already", known->name);
    }
    return VP_OK;
}

static vp_status add_filters(vp_context *context, const vp_plugin *plugin)
{
    if (!plugin)
        return vp_fail(VP_ERR_FORMAT, "it has no vp_plugin_entry; list its filters with VP_PLUGIN");
    if (plugin->version != VP_PLUGIN_VERSION)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "it is for version %d of the plugin interface, and voxpipe %s has version "
                       "%d; use a later voxpipe, or build it again",
                       plugin->version, vp_version(), VP_PLUGIN_VERSION);
    vp_status status = check_filters(context, plugin->filters);
    for (size_t i = 0; status == VP_OK && plugin->filters[i]; i++)
        status = vp_context_add_filter(context, plugin->filters[i]);
    return status;
}

vp_status vp_context_load_plugin(vp_context *context, const char *path)
{
    if (!path) return vp_fail(VP_ERR_ARGUMENT, "the plugin's path is NULL");
    void *library = NULL;
    vp_status status = open_library(path, &library);
    if (status == VP_OK) status = add_filters(context, dlsym(library, "vp_plugin_entry"));
    /* It is not unloaded, since pipelines and the devices' programs will point into it. */
    if (library) dlclose(library);
    return status == VP_OK
               ? VP_OK
               : vp_fail(status, "cannot load the plugin \"%s\": %s", path, vp_last_error());
}
