/* Telling the slices of a series from the stray files around them. */
#include "Core/Files/path.h"
#include "Core/error.h"
#include "IO/Series/series.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

static const char *name_of(const vp_source *file)
{
    return vp_path_name(vp_source_path(file));
}

static int by_stem(const void *a, const void *b)
{
    return vp_compare_without_numbers(*(const char *const *)a, *(const char *const *)b);
}

static bool has_stem(const char *const *sorted, size_t count, const char *name)
{
    return bsearch(&name, sorted, count, sizeof *sorted, by_stem);
}

/* In a folder, the slices are the images whose names differ only in their numbers. This leaves one
 * of those names in `names`, or all if no two are alike. */
static vp_status keep_main_stem(const char **names, size_t *count)
{
    const char *found = NULL;
    for (size_t i = 1; i < *count; i++) {
        if (by_stem(&names[i - 1], &names[i]) != 0 || (found && by_stem(&found, &names[i]) == 0))
            continue;
        if (found)
            return vp_fail(VP_ERR_ARGUMENT,
                           "it holds several series, such as \"%s\" and \"%s\"; choose one with a "
                           "glob in quotes, such as 'FOLDER/%.*s*'",
                           found, names[i - 1], (int)strcspn(found, DIGITS), found);
        found = names[i - 1];
    }
    if (!found) return VP_OK;
    names[0] = found;
    *count = 1;
    return VP_OK;
}

/* With its dot, such as ".tif" or ".nii.gz"; "" if there is none. */
static const char *extension_of(const char *name)
{
    const char *last = strrchr(name, '.');
    if (!last) return "";
    if (strcasecmp(last, ".gz") == 0)
        for (const char *at = last; at > name;)
            if (*--at == '.') return at;
    return last;
}

static bool has_extension(const char *const *names, size_t count, const char *extension)
{
    for (size_t i = 0; i < count && extension[0]; i++)
        if (strcasecmp(extension_of(names[i]), extension) == 0) return true;
    return false;
}

static bool is_empty(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_size == 0;
}

/* Opening it again brings back the reason. */
static vp_status refuse_damaged(const vp_inspection *found, const char *path)
{
    vp_source again;
    vp_status status = vp_source_open(&again, found, path);
    return vp_blame_file(status == VP_OK ? vp_fail_changed() : status, "its slice", path);
}

/* A file that is no image is a damaged slice if it has the slices' stem or extension. Where an
 * extension cannot tell, so is one that cannot be opened, and an empty one may have been a slice.
 */
static vp_status check_unreadable(const vp_listing *listing, const vp_inspection *found, bool dicom,
                                  const char *const *stems, size_t stem_count,
                                  const vp_source *files)
{
    size_t empties = 0;
    const char *empty = NULL, *harmless = ""; /* saves a search for each of many data files */
    for (size_t i = 0; i < listing->count && stem_count > 0; i++) {
        if (files[i].format) continue;
        const char *path = listing->paths[i], *name = vp_path_name(path);
        const char *extension = extension_of(name);
        if (has_stem(stems, stem_count, name) ||
            (strcmp(extension, harmless) != 0 && has_extension(stems, stem_count, extension)))
            return refuse_damaged(found, path);
        harmless = extension;
        bool untold = dicom || (!extension[0] && !extension_of(stems[0])[0]);
        if (untold && files[i].is_inaccessible) return refuse_damaged(found, path);
        if (untold && is_empty(path) && empties++ == 0) empty = path;
    }
    if (empty)
        vp_warn_once(found->warned, "\"%s\"%s empty and passed over, so a slice may be missing",
                     empty, empties > 1 ? " and others are" : " is");
    return VP_OK;
}

static void keep_slices(const vp_listing *listing, const vp_inspection *found, bool dicom,
                        const char *const *stems, size_t stem_count, vp_source *files,
                        size_t *count)
{
    size_t strays = 0;
    const char *stray = NULL, *reason = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const vp_format *format = files[i].format;
        bool kindred = (format == &vp_format_dicom) == dicom;
        if (format && kindred && has_stem(stems, stem_count, vp_path_name(listing->paths[i]))) {
            files[(*count)++] = files[i];
        } else if (format && strays++ == 0) {
            stray = listing->paths[i];
            reason = kindred ? "named unlike the slices"
                     : dicom ? "no DICOM; a glob chooses other files"
                             : "DICOM among other slices";
        }
    }
    if (stray)
        vp_warn_once(found->warned, "\"%s\"%s passed over, being %s", stray,
                     strays > 1 ? " and others are" : " is", reason);
}

vp_status vp_series_choose(const vp_listing *listing, const vp_inspection *found, vp_source *files,
                           size_t *count)
{
    size_t images = 0, dicoms = 0, pngs = 0, stem_count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        images += files[i].format != NULL;
        dicoms += files[i].format == &vp_format_dicom;
        pngs += files[i].format == &vp_format_png;
    }
    const char **stems = calloc(images + 1, sizeof *stems);
    if (!stems) return vp_fail_memory();
    /* Pictures beside DICOM are previews, however many. Only a lone file may be the stray one. */
    bool dicom = dicoms > 1 || (dicoms == 1 && images - dicoms - pngs <= 1);
    for (size_t i = 0; i < listing->count; i++)
        if (files[i].format && (files[i].format == &vp_format_dicom) == dicom)
            stems[stem_count++] = name_of(&files[i]);
    qsort(stems, stem_count, sizeof *stems, by_stem);

    *count = 0;
    vp_status status = listing->is_folder && !dicom ? keep_main_stem(stems, &stem_count) : VP_OK;
    if (status == VP_OK) status = check_unreadable(listing, found, dicom, stems, stem_count, files);
    if (status == VP_OK) keep_slices(listing, found, dicom, stems, stem_count, files, count);
    free(stems);
    if (status != VP_OK || *count > 0) return status;
    if (listing->is_folder)
        return vp_fail(VP_ERR_IO, "the folder holds no image in a known format%s",
                       listing->has_folders ? "; name one of the folders within it" : "");
    return vp_fail(VP_ERR_IO, "%s",
                   listing->count ? "no file that matches it is in a known format"
                                  : "no file matches it");
}
