/* Writes a table as CSV. The threads each put a block of rows into text, and the blocks are written
 * in order. */
#include "Filters/Objects/csv.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/text.h"
#include "Filters/Objects/inventory.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 128, BLOCKS = 64, LEAST_DIGITS = 15, MOST_DIGITS = 17 };

static char *put_text(char *text, const char *more)
{
    while (*more) *text++ = *more++;
    return text;
}

/* With the point before the last `decimals` digits, and no zeros at the end of those. */
static char *put_decimal(char *text, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
    char backwards[VP_CSV_NUMBER_BYTES];
    int count = 0;
    for (; digits > 0 || count <= decimals; digits /= 10)
        backwards[count++] = (char)('0' + digits % 10);
    while (count > 0) {
        if (count == decimals) *text++ = '.';
        *text++ = backwards[--count];
    }
    return text;
}

static char *put_signed(char *text, int64_t value)
{
    if (value < 0) *text++ = '-';
    return put_decimal(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* For a value from 1e-4 to below 1e15, which is mantissa / 2^shift. Its product with the power of
 * ten that gives it 17 digits fits in 128 bits, so the rounding and the test that the digits lie
 * within half a step of the value are both exact. */
static char *put_moderate(char *text, double value)
{
    static const double decades[] = {1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,  1e5, 1e6,
                                     1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const uint64_t bits = vp_bits_of_f64(value), hidden = (uint64_t)1 << 52;
    const uint64_t mantissa = bits % hidden + hidden;
    const int shift = 1075 - (int)(bits >> 52);
    int decimals = 0;
    vp_u128 scale = 1;
    for (size_t i = VP_COUNT(decades) - 1; i > 0 && value < decades[i - 1]; i--, decimals++)
        scale *= 10;
    for (int count = LEAST_DIGITS;; count++, decimals++, scale *= 10) {
        const vp_u128 exact = mantissa * scale, half = (vp_u128)1 << (shift - 1);
        const uint64_t digits = (uint64_t)((exact + half - 1 + (exact >> shift & 1)) >> shift);
        const vp_u128 written = (vp_u128)digits << shift;
        /* Below a power of two the steps are half as long. */
        const vp_u128 error = written > exact      ? 2 * (written - exact)
                              : mantissa == hidden ? 4 * (exact - written)
                                                   : 2 * (exact - written);
        if (error < scale || count == MOST_DIGITS) return put_decimal(text, digits, decimals);
    }
}

char *vp_csv_number(char *text, double value)
{
    if (isnan(value)) return put_text(text, "NaN");
    if (signbit(value)) *text++ = '-';
    value = fabs(value);
    if (value < 1e15 && value == (double)(int64_t)value) return put_signed(text, (int64_t)value);
    if (value < 1e15 && value >= 1e-4) return put_moderate(text, value);
    return put_text(text, isinf(value) ? "Inf" : vp_number_text(value).text);
}

typedef struct column {
    vp_type type;
    const void *values;
} column;

typedef struct work {
    const column *columns;
    size_t column_count, rows;
    size_t first_row; /* of the first block */
    char *text;
    size_t block_bytes, used_bytes[BLOCKS];
} work;

static char *put_cell(char *text, const column *from, size_t row)
{
    if (from->type == VP_F64) return vp_csv_number(text, ((const double *)from->values)[row]);
    if (from->type == VP_I64) return put_signed(text, ((const int64_t *)from->values)[row]);
    return put_decimal(text, ((const uint64_t *)from->values)[row], 0);
}

static vp_status put_block(void *user, size_t item, int worker)
{
    (void)worker;
    work *all = user;
    char *const start = all->text + item * all->block_bytes, *text = start;
    const size_t first = all->first_row + item * BLOCK_ROWS;
    for (size_t row = first; row < first + BLOCK_ROWS && row < all->rows; row++)
        for (size_t i = 0; i < all->column_count; i++) {
            text = put_cell(text, &all->columns[i], row);
            *text++ = i + 1 < all->column_count ? ',' : '\n';
        }
    all->used_bytes[item] = (size_t)(text - start);
    return VP_OK;
}

static vp_status write_rows(const vp_filter *filter, work *all, const vp_file *file,
                            uint64_t offset)
{
    vp_status status = VP_OK;
    while (all->first_row < all->rows && status == VP_OK) {
        const size_t blocks = (size_t)vp_least(
            BLOCKS, vp_divide_up((int64_t)(all->rows - all->first_row), BLOCK_ROWS));
        status = vp_objects_parallel(filter, blocks, put_block, all);
        for (size_t i = 0; i < blocks && status == VP_OK; i++) {
            status =
                vp_file_write(file, offset, all->text + i * all->block_bytes, all->used_bytes[i]);
            offset += all->used_bytes[i];
        }
        all->first_row += blocks * BLOCK_ROWS;
    }
    return status;
}

vp_status vp_csv_write(const vp_filter *filter, const vp_data_table *table, const vp_file *file)
{
    size_t count = 1;
    while (vp_data_table_column(table, count)) count++;
    column *columns = calloc(count, sizeof *columns);
    work all = {columns, count, vp_data_table_rows(table),
                .block_bytes = count * BLOCK_ROWS * VP_CSV_NUMBER_BYTES};
    all.text = malloc(BLOCKS * all.block_bytes);
    vp_string names = {0};
    for (size_t i = 0; columns && i < count; i++) {
        const char *name = vp_data_table_column(table, i);
        columns[i].type = vp_data_table_type(table, name);
        columns[i].values = vp_data_table_values(table, name, columns[i].type);
        vp_string_add(&names, "%s%c", name, i + 1 < count ? ',' : '\n');
    }
    vp_status status = columns && all.text && !names.failed
                           ? vp_file_write(file, 0, names.text, names.length)
                           : vp_fail_memory();
    if (status == VP_OK) status = write_rows(filter, &all, file, names.length);
    free(names.text);
    free(all.text);
    free(columns);
    return status;
}
