/* List-mode files as the manual defines them, read and written without the library. */
#include "Testing/Emission/events.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void write_events(const char *path, header head, const event *events, size_t count)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(&head, 40, 1, file) == 1 && fwrite(events, 24, count, file) == count);
    fclose(file);
}

event *read_events(const char *path, header *head, size_t more)
{
    FILE *file = fopen(path, "rb");
    ck_assert(file && fread(head, 40, 1, file) == 1);
    ck_assert(memcmp(head->magic, "VPEVENTS", 8) == 0 && head->version == 1);
    event *events = calloc(head->count + more, sizeof *events);
    ck_assert(events && fread(events, 24, head->count, file) == head->count && fgetc(file) == EOF);
    fclose(file);
    return events;
}

void add_useless_events(const char *path)
{
    static const event useless[USELESS] = {
        {{NAN, 0, 0}, {50, 0, 0}},       {{-50, 0, 0}, {50, 0, NAN}},
        {{-INFINITY, 0, 0}, {50, 1, 1}}, {{0, -INFINITY, 0}, {0, INFINITY, 0}},
        {{1, 2, 3}, {1, 2, 3}},          {{-50, 0, 900}, {50, 0, 900}},
        {{900, 0, 0}, {800, 1, 1}},      {{-3e38F, -3e38F, 0}, {3e38F, 3e38F, 0}}};
    header head;
    event *events = read_events(path, &head, USELESS);
    memcpy(events + head.count, useless, sizeof useless);
    head.count += USELESS;
    write_events(path, head, events, head.count);
    free(events);
}

vp_filter *run(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vp_filter *last = vp_parse(pipeline, text);
    assert_ok(vp_update(last));
    return last;
}

const float *floats_of(vp_filter *filter)
{
    const float *values = vp_image_map(vp_output(filter), NULL, VP_READ, NULL);
    ck_assert_msg(values, "%s", vp_last_error());
    assert_ok(vp_image_unmap(vp_output(filter)));
    return values;
}

int64_t voxels_of(vp_filter *filter)
{
    const int64_t *size = vp_image_info(vp_output(filter))->size;
    return size[0] * size[1] * size[2];
}
