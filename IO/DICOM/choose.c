/* Choosing the files of one DICOM series. */
#include "Core/error.h"
#include "Core/text.h"
#include "IO/DICOM/dicom.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 20 };

typedef const vp_dicom_file *member;

static int by_series(const void *a, const void *b)
{
    member first = *(const member *)a, second = *(const member *)b;
    int order = strcmp(first->series.text, second->series.text);
    if (!order) order = strcmp(first->series_number.text, second->series_number.text);
    if (!order) order = strcmp(first->instance.text, second->instance.text);
    return order ? order : (first > second) - (first < second);
}

/* Where the series that begins at `first` ends. */
static size_t series_end(const member *images, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && strcmp(images[end]->series.text, images[first]->series.text) == 0 &&
           strcmp(images[end]->series_number.text, images[first]->series_number.text) == 0)
        end++;
    return end;
}

static bool is_wanted(member file, const char *wanted)
{
    if (!wanted || strcmp(wanted, file->series.text) == 0 ||
        strcmp(wanted, file->description.text) == 0)
        return true;
    const char *end = NULL;
    double number = vp_text_to_number(wanted, &end);
    return end != wanted && !*end && file->series_number.text[0] &&
           number == vp_text_to_number(file->series_number.text, NULL);
}

static vp_status refuse_choice(const member *images, size_t count, const char *wanted, size_t fits)
{
    vp_string list = {0};
    size_t listed = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        member file = images[first];
        end = series_end(images, count, first);
        if (fits > 0 && !is_wanted(file, wanted)) continue;
        if (listed++ < MOST_LISTED)
            vp_string_add(&list, "\n  series=%s  \"%s\", %zu file%s of %.0fx%.0f, UID %s",
                          file->series_number.text[0] ? file->series_number.text
                                                      : file->series.text,
                          file->description.text, end - first, end - first > 1 ? "s" : "",
                          (double)file->columns, (double)file->rows, file->series.text);
    }
    if (listed > MOST_LISTED) vp_string_add(&list, "\n  and %zu more", listed - MOST_LISTED);
    const char *text = list.text ? list.text : "";
    if (!wanted)
        vp_fail(VP_ERR_ARGUMENT,
                "it holds %zu DICOM series; choose one with series= and its number, UID or "
                "description:%s",
                fits, text);
    else if (fits == 0)
        vp_fail(VP_ERR_ARGUMENT, "series=%s is none of those that it holds:%s", wanted, text);
    else
        vp_fail(VP_ERR_ARGUMENT, "series=%s fits %zu series; give the UID:%s", wanted, fits, text);
    free(list.text);
    return VP_ERR_ARGUMENT;
}

/* Some programs give every slice the same UID, so the place must agree too. */
static bool is_copy(member file, member earlier)
{
    bool same = file->instance.text[0] && strcmp(file->instance.text, earlier->instance.text) == 0;
    for (int i = 0; i < 3; i++)
        same &= file->frames[0].position[i] == earlier->frames[0].position[i];
    for (int i = 0; i < VP_DICOM_TIMES; i++)
        same &= file->frames[0].times[i] == earlier->frames[0].times[i];
    return same;
}

static vp_status gather(const member *images, size_t count, const vp_inspection *found,
                        vp_dicom_frame **frames, size_t *frame_count)
{
    size_t most = 0, localizers = 0, passed = 0;
    for (size_t i = 0; i < count; i++) {
        if (images[i]->fault)
            return vp_fail(images[i]->fault_status, "\"%s\": %s", images[i]->path,
                           images[i]->fault);
        most += images[i]->frame_count;
        localizers += images[i]->localizer;
    }
    *frames = calloc(most + 1, sizeof **frames);
    if (!*frames) return vp_fail_memory();
    member kept = NULL;
    for (size_t i = 0; i < count; i++) {
        member file = images[i];
        bool copy = kept && is_copy(file, kept);
        if (copy || (file->localizer && localizers < count)) {
            if (passed++ == 0)
                vp_warn_once(found->warned, "\"%s\" is passed over, being %s; so is any other such",
                             file->path, copy ? "a copy of another file" : "a localizer");
            continue;
        }
        memcpy(*frames + *frame_count, file->frames, file->frame_count * sizeof **frames);
        *frame_count += file->frame_count;
        kept = file;
    }
    return VP_OK;
}

vp_status vp_dicom_choose(const vp_dicom_file *files, size_t file_count, const char *wanted,
                          const vp_inspection *found, vp_dicom_frame **frames, size_t *count)
{
    member *images = calloc(file_count, sizeof(member));
    if (!images) return vp_fail_memory();
    size_t image_count = 0, fits = 0, chosen = 0;
    for (size_t i = 0; i < file_count; i++)
        if (files[i].frames || files[i].fault) images[image_count++] = &files[i];
    qsort(images, image_count, sizeof(member), by_series);
    for (size_t first = 0; first < image_count; first = series_end(images, image_count, first)) {
        if (!is_wanted(images[first], wanted)) continue;
        chosen = first;
        fits++;
    }
    *count = 0;
    vp_status status = VP_OK;
    if (image_count == 0)
        status =
            vp_fail(VP_ERR_UNSUPPORTED,
                    "it is DICOM but no image: an index, a report or the like, or it is truncated");
    else if (fits != 1)
        status = refuse_choice(images, image_count, wanted, fits);
    else
        status = gather(images + chosen, series_end(images, image_count, chosen) - chosen, found,
                        frames, count);
    free(images);
    return status;
}
