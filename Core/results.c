/* What a filter has made and what it cost. */
#include "Core/pipeline.h"

#include "Core/table.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

void vp_filter_drop_result(vp_filter *filter)
{
    vp_image_release(filter->result);
    filter->result = NULL;
}

void vp_filter_drop_own_result(vp_filter *filter)
{
    for (; filter; filter = filter->last_part) vp_filter_drop_result(filter);
}

/* A filter's `producer` may be a part that an update of another step has replaced since. */
static const vp_filter *present_producer(const vp_filter *filter)
{
    while (filter && filter->producer && filter->producer != filter) {
        if (filter->rewired > filter->informed) return NULL;
        filter = vp_filter_passes_on(filter) ? filter->inputs[0].source : filter->last_part;
    }
    return filter;
}

vp_image *vp_output(vp_filter *filter)
{
    if (!filter || filter->failed) return NULL;
    if (filter->part) return filter->part;
    const vp_filter *producer = present_producer(filter);
    if (filter->producer && producer && producer->result) return producer->result;
    vp_fail(VP_ERR_ARGUMENT,
            "it has kept no image: call vp_keep(), or update the step that makes the image");
    vp_pipeline_note(filter->pipeline, vp_filter_blame(filter, VP_ERR_ARGUMENT));
    return NULL;
}

static vp_result *find_number(const vp_filter *filter, const char *name)
{
    for (size_t i = 0; i < filter->number_count; i++)
        if (strcmp(filter->numbers[i].name, name) == 0) return &filter->numbers[i];
    return NULL;
}

/* The command prints these keys beside a step's numbers and tables. */
static vp_status check_name(const char *name)
{
    static const char *const taken[] = {"filter", "name", "file", "transform"};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (strcmp(name, taken[i]) == 0)
            return vp_fail(VP_ERR_ARGUMENT, "the result's name '%s' is reserved", name);
    return VP_OK;
}

vp_status vp_filter_set_result(vp_filter *filter, const char *name, double value)
{
    if (!filter || !name) return vp_fail_null();
    if (check_name(name) != VP_OK) return VP_ERR_ARGUMENT;
    vp_result *number = find_number(filter, name);
    if (!number && (!filter->numbers || filter->number_count >= VP_RESERVED_NUMBERS)) {
        const size_t count = filter->numbers ? filter->number_count + 1 : VP_RESERVED_NUMBERS;
        vp_result *grown = realloc(filter->numbers, count * sizeof *grown);
        if (!grown) return vp_fail_memory();
        filter->numbers = grown;
    }
    if (!number) number = &filter->numbers[filter->number_count++];
    *number = (vp_result){name, value};
    return VP_OK;
}

static vp_named_table *find_table(const vp_filter *filter, const char *name)
{
    for (size_t i = 0; i < filter->table_count; i++)
        if (strcmp(filter->tables[i].name, name) == 0) return &filter->tables[i];
    return NULL;
}

static vp_status put_table(vp_filter *filter, const char *name, vp_data_table *table)
{
    if (!filter || !name) return vp_fail_null();
    if (check_name(name) != VP_OK) return VP_ERR_ARGUMENT;
    vp_named_table *entry = find_table(filter, name);
    if (entry) {
        vp_data_table_release(entry->table);
    } else {
        vp_named_table *grown = realloc(filter->tables, (filter->table_count + 1) * sizeof *grown);
        if (!grown) return vp_fail_memory();
        filter->tables = grown;
        entry = &grown[filter->table_count++];
    }
    *entry = (vp_named_table){name, table};
    return VP_OK;
}

vp_status vp_filter_set_table(vp_filter *filter, const char *name, vp_data_table *table)
{
    vp_status status = vp_data_table_check(table);
    if (status == VP_OK) status = put_table(filter, name, table);
    if (status != VP_OK) vp_data_table_release(table);
    return status;
}

void vp_filter_drop_measurements(vp_filter *filter)
{
    filter->number_count = 0;
    filter->has_transform = false;
    while (filter->table_count > 0)
        vp_data_table_release(filter->tables[--filter->table_count].table);
}

vp_filter *vp_filter_publisher(const vp_filter *filter)
{
    for (const vp_filter *part = filter->newest_part; part; part = part->older_part)
        if (part->shares_numbers) return vp_filter_publisher(part);
    return (vp_filter *)filter;
}

vp_status vp_filter_set_transform(vp_filter *filter, const double matrix[12])
{
    if (!filter || !matrix) return vp_fail_null();
    bool same = filter->transform_set;
    for (int i = 0; i < 12; i++) {
        if (!isfinite(matrix[i])) return vp_fail(VP_ERR_ARGUMENT, "its transform is not finite");
        same = same && filter->transform[i] == matrix[i];
    }
    memcpy(filter->transform, matrix, sizeof filter->transform);
    if (!same) filter->transform_set = vp_tick();
    filter->has_transform = true;
    return VP_OK;
}

bool vp_filter_awaits_transform(const vp_filter *filter)
{
    if (!filter->transform_source) return false;
    const vp_filter *finder = vp_filter_publisher(filter->transform_source);
    return !finder->has_transform || finder->done_version != finder->version;
}

vp_status vp_result_transform(vp_filter *filter, double matrix[12])
{
    if (!filter) return vp_fail_null();
    const vp_filter *holder = vp_filter_publisher(filter);
    vp_status status = matrix ? VP_OK : vp_fail_null();
    if (status == VP_OK && (filter->failed || !holder->has_transform))
        status = vp_fail(VP_ERR_ARGUMENT,
                         "it has no transform: it finds none, or has had no successful update");
    if (matrix && status == VP_OK) memcpy(matrix, holder->transform, sizeof holder->transform);
    /* The reason for a failed update says more. */
    return filter->failed ? status
                          : vp_pipeline_note(filter->pipeline, vp_filter_blame(filter, status));
}

double vp_result_number(vp_filter *filter, const char *name)
{
    if (!filter || filter->failed) return NAN;
    const vp_filter *holder = vp_filter_publisher(filter);
    vp_spelling spelling = {.word = name ? name : ""};
    const vp_result *number = find_number(holder, spelling.word);
    if (number) return number->value;
    for (size_t i = 0; i < holder->number_count; i++)
        vp_spelling_offer(&spelling, holder->numbers[i].name);
    if (spelling.nearest)
        vp_fail(VP_ERR_ARGUMENT, "it has no number '%s'; did you mean '%s'?", spelling.word,
                spelling.nearest);
    else
        vp_fail(VP_ERR_ARGUMENT, "it has no numbers: it measures nothing, or has not been updated");
    vp_pipeline_note(filter->pipeline, vp_filter_blame(filter, VP_ERR_ARGUMENT));
    return NAN;
}

const char *vp_result_name(const vp_filter *filter, size_t index)
{
    if (!filter || filter->failed) return NULL;
    filter = vp_filter_publisher(filter);
    return index < filter->number_count ? filter->numbers[index].name : NULL;
}

vp_data_table *vp_result_table(vp_filter *filter, const char *name)
{
    if (!filter || filter->failed) return NULL;
    const vp_filter *holder = vp_filter_publisher(filter);
    vp_spelling spelling = {.word = name ? name : ""};
    for (size_t i = 0; i < holder->table_count; i++) {
        const vp_named_table *entry = &holder->tables[i];
        if (!name || strcmp(entry->name, name) == 0) return entry->table;
        vp_spelling_offer(&spelling, entry->name);
    }
    if (spelling.nearest)
        vp_fail(VP_ERR_ARGUMENT, "it has no table '%s'; did you mean '%s'?", spelling.word,
                spelling.nearest);
    else
        vp_fail(VP_ERR_ARGUMENT, "it has no tables: it makes none, or has not been updated");
    vp_pipeline_note(filter->pipeline, vp_filter_blame(filter, VP_ERR_ARGUMENT));
    return NULL;
}

const char *vp_result_table_name(const vp_filter *filter, size_t index)
{
    if (!filter || filter->failed) return NULL;
    filter = vp_filter_publisher(filter);
    return index < filter->table_count ? filter->tables[index].name : NULL;
}

const char *vp_filter_kind(const vp_filter *filter)
{
    return filter ? filter->descriptor->name : "";
}

const char *vp_filter_name(const vp_filter *filter)
{
    const char *name = vp_get_text(filter, "name");
    return name ? name : "";
}

const char *vp_filter_devices(const vp_filter *filter)
{
    if (!filter) return "";
    /* A reader or writer among the parts says little. */
    for (const vp_filter *part = filter->newest_part; part; part = part->older_part)
        if (*vp_filter_devices(part) && !(part->descriptor->flags & VP_FILTER_HOST))
            return vp_filter_devices(part);
    return filter->last_part ? vp_filter_devices(filter->last_part) : filter->ran_on;
}

int64_t vp_filter_counter(const vp_filter *filter, const char *name)
{
    if (!filter || !name) return -1;
    if (strcmp(name, "executions") == 0)
        return filter->executions +
               (filter->last_part ? vp_filter_counter(filter->last_part, name) : 0);
    if (strcmp(name, "tiles") == 0 || strcmp(name, "nanoseconds") == 0) {
        int64_t total = *name == 't' ? filter->tiles : filter->nanoseconds;
        for (const vp_filter *part = filter->newest_part; part; part = part->older_part)
            total += vp_filter_counter(part, name);
        return total;
    }
    vp_fail(VP_ERR_ARGUMENT, "there is no counter '%s'", name);
    return -1;
}
