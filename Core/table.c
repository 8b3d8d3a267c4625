/* Tables of results: named columns, each an array. */
#include "Core/table.h"

#include "Core/error.h"
#include "Core/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct table_column {
    char *name;
    vp_type type;
    void *values;
} table_column;

struct vp_data_table {
    atomic_size_t references;
    size_t rows, column_count;
    table_column *columns;
    vp_status status; /* of the first column that could not be added */
    char reason[256];
};

vp_data_table *vp_data_table_new(size_t rows)
{
    vp_data_table *table = calloc(1, sizeof *table);
    if (!table) {
        vp_fail_memory();
        return NULL;
    }
    table->references = 1;
    table->rows = rows;
    return table;
}

vp_data_table *vp_data_table_retain(vp_data_table *table)
{
    if (table) table->references++;
    return table;
}

void vp_data_table_release(vp_data_table *table)
{
    if (!table || --table->references > 0) return;
    for (size_t i = 0; i < table->column_count; i++) {
        free(table->columns[i].name);
        free(table->columns[i].values);
    }
    free(table->columns);
    free(table);
}

static const table_column *lookup(const vp_data_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0) return &table->columns[i];
    return NULL;
}

static vp_status add(vp_data_table *table, const char *name, vp_type type)
{
    if (!name || !*name || lookup(table, name))
        return vp_fail(VP_ERR_ARGUMENT, "the column name '%s' is empty or repeated",
                       name ? name : "");
    if (type != VP_F64 && type != VP_I64 && type != VP_U64)
        return vp_fail(VP_ERR_ARGUMENT, "the column '%s' must be f64, i64 or u64", name);
    if (table->rows > PTRDIFF_MAX / sizeof(double)) return vp_fail_memory();
    table_column *grown = realloc(table->columns, (table->column_count + 1) * sizeof *grown);
    if (!grown) return vp_fail_memory();
    table->columns = grown;
    table_column made = {strdup(name), type, calloc(table->rows + 1, vp_type_size(type))};
    if (made.name && made.values) {
        grown[table->column_count++] = made;
        return VP_OK;
    }
    free(made.name);
    free(made.values);
    return vp_fail_memory();
}

void *vp_data_table_add(vp_data_table *table, const char *column, vp_type type)
{
    if (!table || table->status != VP_OK) return NULL;
    table->status = add(table, column, type);
    if (table->status == VP_OK) return table->columns[table->column_count - 1].values;
    snprintf(table->reason, sizeof table->reason, "%s", vp_last_error());
    return NULL;
}

vp_status vp_data_table_check(const vp_data_table *table)
{
    if (!table) return vp_fail_null();
    return table->status == VP_OK ? VP_OK : vp_fail(table->status, "%s", table->reason);
}

size_t vp_data_table_rows(const vp_data_table *table)
{
    return table ? table->rows : 0;
}

const char *vp_data_table_column(const vp_data_table *table, size_t index)
{
    return table && index < table->column_count ? table->columns[index].name : NULL;
}

static const table_column *find(const vp_data_table *table, const char *name)
{
    if (!table) return NULL;
    vp_spelling spelling = {.word = name ? name : ""};
    const table_column *found = lookup(table, spelling.word);
    if (found) return found;
    for (size_t i = 0; i < table->column_count; i++)
        vp_spelling_offer(&spelling, table->columns[i].name);
    if (spelling.nearest)
        vp_fail(VP_ERR_ARGUMENT, "the table has no column '%s'; did you mean '%s'?", spelling.word,
                spelling.nearest);
    else
        vp_fail(VP_ERR_ARGUMENT, "the table has no columns");
    return NULL;
}

vp_type vp_data_table_type(const vp_data_table *table, const char *column)
{
    const table_column *found = find(table, column);
    return found ? found->type : VP_TYPE_NONE;
}

const void *vp_data_table_values(const vp_data_table *table, const char *column, vp_type type)
{
    const table_column *found = find(table, column);
    if (!found) return NULL;
    if (found->type == type) return found->values;
    vp_fail(VP_ERR_ARGUMENT, "the column '%s' is %s, not %s", column, vp_type_name(found->type),
            vp_type_name(type) ? vp_type_name(type) : "that type");
    return NULL;
}

double vp_data_table_number(const vp_data_table *table, const char *column, size_t row)
{
    const table_column *found = find(table, column);
    if (!found) return NAN;
    if (row >= table->rows) {
        vp_fail(VP_ERR_ARGUMENT, "there is no row %zu in a table of %zu", row, table->rows);
        return NAN;
    }
    if (found->type == VP_I64) return (double)((const int64_t *)found->values)[row];
    if (found->type == VP_U64) return (double)((const uint64_t *)found->values)[row];
    return ((const double *)found->values)[row];
}
