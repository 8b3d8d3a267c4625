/* Text files of numbers with a record for each view, as programs, spreadsheets and people save
 * them. The text becomes rows of cells; the header is dropped; and what is left is either a plain
 * series or a table with columns to choose from. */
#include "scan_file.h"

#include "Core/Files/file.h"
#include "Core/error.h"
#include "Core/grow.h"
#include "Core/text.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_BYTES = 256 << 20 };

static const char SEPARATORS[] = " \t\f\v\x1a,;:=|\"'[](){}";

typedef struct row {
    char *text;
    size_t line;
    size_t first, cells, numbers; /* the cells that are not numbers are words */
    const char *word;             /* the first of those */
} row;

typedef struct sheet {
    char *text;
    row *rows;
    double *cells; /* NaN for a word */
    size_t row_count, row_room, cell_count, cell_room;
    size_t start; /* the first row after the header */
} sheet;

/* ---- Text ---- */

static vp_status from_utf16(char **text, size_t *bytes)
{
    const bool is_big = (*text)[0] == '\xfe' || (*text)[0] == 0;
    size_t room = 2 * *bytes;
    char *decoded = calloc(room + 1, 1), *from = *text, *to = decoded;
    if (!decoded) return vp_fail_memory();
    iconv_t converter = iconv_open("UTF-8", is_big ? "UTF-16BE" : "UTF-16LE");
    const bool is_open = (intptr_t)converter != -1;
    const bool is_whole = is_open && iconv(converter, &from, bytes, &to, &room) != (size_t)-1;
    if (is_open) iconv_close(converter);
    free(*text);
    *text = decoded;
    *bytes = (size_t)(to - decoded);
    return is_whole ? VP_OK : vp_fail(VP_ERR_FORMAT, "it is not text");
}

/* Replaces the characters that word processors and spreadsheets put among numbers. */
static void make_plain(char *text)
{
    static const char *const changes[][2] = {{"\xef\xbb\xbf", "   "}, {"\xe2\x88\x92", "  -"},
                                             {"\xc2\xa0", "  "},      {"\xc2\xb0", "  "},
                                             {"\xa0", " "},           {"\xb0", " "}};
    for (char *at = text; *at; at++)
        for (size_t i = 0; (*at & 0x80) && i < sizeof changes / sizeof *changes; i++)
            if (strncmp(at, changes[i][0], strlen(changes[i][0])) == 0)
                memcpy(at, changes[i][1], strlen(changes[i][0]));
}

/* NumPy prints a list's items as np.float64(1.5). The closing bracket is a separator. */
static void unwrap_scalars(char *text)
{
    for (char *at = text; (at = strstr(at, "np.")); at++) {
        const size_t name = strncmp(at + 3, "float", 5) == 0 ? 8
                            : strncmp(at + 3, "int", 3) == 0 ? 6
                                                             : 0;
        const size_t length = name + strspn(at + name, "0123456789");
        if (name > 0 && at[length] == '(') memset(at, ' ', length + 1);
    }
}

static vp_status read_text(const char *path, struct stat *stamp, char **text)
{
    vp_file file;
    vp_status status = vp_file_open(path, &file, stamp);
    if (status != VP_OK) return status;
    size_t bytes = (size_t)file.bytes;
    *text = file.bytes <= MOST_BYTES ? calloc(bytes + 2, 1) : NULL;
    if (*text) status = vp_file_read(&file, 0, *text, bytes);
    vp_file_close(&file);
    if (!*text) {
        vp_fail(VP_ERR_MEMORY, "at %s it is too large%s", vp_bytes_text((double)file.bytes).text,
                file.bytes <= MOST_BYTES ? " for the free memory" : "");
        return VP_ERR_MEMORY;
    }
    if (status == VP_OK && strlen(*text) < bytes) status = from_utf16(text, &bytes);
    if (status == VP_OK && strlen(*text) < bytes) return vp_fail(VP_ERR_FORMAT, "it is not text");
    make_plain(*text);
    unwrap_scalars(*text);
    return status;
}

/* ---- Rows and cells ---- */

static vp_status split_lines(sheet *all)
{
    size_t line = 1;
    for (char *at = all->text, *next; *at; at = next, line++) {
        next = at + strcspn(at, "\r\n");
        char *end = next;
        next += next[0] == '\r' && next[1] == '\n' ? 2 : next[0] != 0;
        *end = '\0';
        at[strcspn(at, "#%")] = '\0';
        if ((end = strstr(at, "//"))) *end = '\0';
        /* What comes before a list, such as "angles = array(", is its name. */
        char *list = strchr(at, '[');
        if (list && isdigit((unsigned char)list[strspn(list, "[ -.")])) at = list;
        if (!at[strspn(at, SEPARATORS)]) continue;
        row *rows = vp_grow(all->rows, all->row_count, &all->row_room, sizeof *rows);
        if (!rows) return vp_fail_memory();
        all->rows = rows;
        rows[all->row_count++] = (row){at, line};
    }
    return VP_OK;
}

static double cell_value(const char *text, size_t length)
{
    const char *end = text;
    const double value = vp_text_to_number(text, &end);
    const size_t rest = length - (size_t)(end - text);
    const bool is_number =
        end > text && (rest == 0 || (rest == 3 && strncasecmp(end, "deg", 3) == 0));
    return is_number && isfinite(value) ? value : NAN;
}

static bool same_pattern(const sheet *all, const row *a, const row *b)
{
    bool same = a->cells == b->cells;
    for (size_t i = 0; same && i < a->cells; i++)
        same = !isnan(all->cells[a->first + i]) == !isnan(all->cells[b->first + i]);
    return same;
}

/* The data begin at the first row without words. If every row has some, such as a file's name, they
 * are the last rows that are alike. */
static void find_start(sheet *all)
{
    for (all->start = 0; all->start < all->row_count; all->start++)
        if (!all->rows[all->start].word) return;
    const row *last = &all->rows[all->row_count - 1];
    while (last->numbers > 0 && all->start > 0 &&
           same_pattern(all, &all->rows[all->start - 1], last))
        all->start--;
}

static vp_status split_cells(sheet *all)
{
    all->cell_count = 0;
    for (row *own = all->rows; own < all->rows + all->row_count; own++) {
        *own = (row){own->text, own->line, all->cell_count};
        for (const char *at = own->text; *(at += strspn(at, SEPARATORS)); own->cells++) {
            double *cells = vp_grow(all->cells, all->cell_count, &all->cell_room, sizeof *cells);
            if (!cells) return vp_fail_memory();
            all->cells = cells;
            const size_t length = strcspn(at, SEPARATORS);
            /* An accountant's (20) is negative, and a programmer's is not. */
            const bool is_bracketed = at > own->text && at[-1] == '(' && at[length] == ')';
            const double value = is_bracketed ? NAN : cell_value(at, length);
            cells[all->cell_count++] = value;
            own->numbers += !isnan(value);
            if (isnan(value) && !own->word) own->word = at;
            at += length;
        }
    }
    find_start(all);
    return VP_OK;
}

static double cell_at(const sheet *all, size_t row_index, size_t column)
{
    return all->cells[all->rows[row_index].first + column];
}

/* Whether the column only rises or only falls; with `by_one`, whether it counts the rows. */
static bool is_ordered(const sheet *all, size_t column, bool by_one)
{
    bool rises = true, falls = !by_one;
    for (size_t i = all->start + 1; i < all->row_count; i++) {
        const double step = cell_at(all, i, column) - cell_at(all, i - 1, column);
        rises &= by_one ? step == 1 : step > 0;
        falls &= step < 0;
    }
    return rises || falls;
}

/* ---- Decimal commas ---- */

static bool is_inner_comma(const char *text, const char *at)
{
    return *at == ',' && at > text && isdigit((unsigned char)at[-1]) &&
           isdigit((unsigned char)at[1]);
}

/* Commas are decimal if there is no point, and something else separates the numbers. With one comma
 * to a line they are too, unless what follows them is a column in its own right. */
static bool has_decimal_commas(const sheet *all)
{
    size_t commas = 0, pairs = 0, rows = all->row_count - all->start;
    bool separated = false, padded = false;
    for (const row *own = all->rows + all->start; own < all->rows + all->row_count; own++) {
        size_t here = 0, run = 0;
        for (const char *at = own->text; *at; at++) {
            const bool is_inner = is_inner_comma(own->text, at);
            if (*at == '.' && isdigit((unsigned char)at[1])) return false;
            if (!is_inner && strchr(SEPARATORS, *at)) run = 0;
            if (is_inner && ++run > 1) return false;
            here += is_inner;
            padded |= is_inner && at[1] == '0' && isdigit((unsigned char)at[2]);
        }
        commas += here;
        pairs += here == 1 && own->cells == 2;
        separated |= own->cells > here + 1;
    }
    if (commas == 0) return false;
    if (separated || padded || pairs < rows) return true;
    const bool names_two = all->start > 0 && strchr(all->rows[all->start - 1].text, ',');
    return rows > 1 && !names_two && !is_ordered(all, 1, false);
}

static vp_status read_sheet(sheet *all)
{
    vp_status status = split_lines(all);
    if (status != VP_OK || all->row_count == 0) return status;
    status = split_cells(all);
    if (status != VP_OK || !has_decimal_commas(all)) return status;
    for (row *own = all->rows + all->start; own < all->rows + all->row_count; own++)
        for (char *at = own->text; *at; at++)
            if (is_inner_comma(own->text, at)) *at = '.';
    return split_cells(all);
}

/* ---- Records ---- */

/* The one column whose heading says that it holds angles, or -1. Headings are counted from the
 * right, as an index often has none. */
static int64_t named_column(char *text, size_t columns)
{
    const char *separators = strpbrk(text, ",;\t") ? ",;\t" : " ";
    int64_t headings = 0, found = -1, matches = 0;
    for (char *rest = NULL, *heading = strtok_r(text, separators, &rest); heading;
         heading = strtok_r(NULL, separators, &rest), headings++)
        if (strcasestr(heading, "angle") || strcasestr(heading, "theta") ||
            strcasestr(heading, "deg"))
            found = headings, matches++;
    const int64_t unnamed = (int64_t)columns - headings;
    return matches == 1 && (unnamed == 0 || unnamed == 1) ? found + unnamed : -1;
}

/* The first of the `width` columns that hold the records, if the rows are a table of more. */
static int64_t choose_column(const sheet *all, size_t width)
{
    const row *first = &all->rows[all->start];
    for (const row *own = first; own < all->rows + all->row_count; own++)
        if (!same_pattern(all, own, first)) return -1;
    if (first->numbers <= width) return -1;
    int64_t named = -1;
    for (size_t i = all->start; width == 1 && named < 0 && i-- > 0;)
        named = named_column(all->rows[i].text, first->cells);
    if (named >= 0 && !isnan(cell_at(all, all->start, (size_t)named))) return named;
    if (first->word || first->cells != width + 1) return -1;
    if (all->start + 1 == all->row_count && width == 1) return -1;
    return is_ordered(all, 0, true) ? 1 : is_ordered(all, width, true) ? 0 : -1;
}

static vp_status fail_count(size_t found, size_t count, size_t width)
{
    return vp_fail(VP_ERR_FORMAT, "it has %zu %s%s, but there %s %zu view%s%s", found,
                   width == 1 ? "angle" : "record", found == 1 ? "" : "s",
                   count == 1 ? "is" : "are", count, count == 1 ? "" : "s",
                   found == count + 1 ? "; is the first a heading, or the last a view too many?"
                                      : "");
}

static vp_status take_series(const sheet *all, size_t count, size_t width, double *values)
{
    const size_t rows = all->row_count - all->start, across = all->rows[all->start].numbers;
    size_t found = 0;
    for (const row *own = all->rows + all->start; own < all->rows + all->row_count; own++) {
        if (width > 1 && own->numbers != width &&
            (rows > 1 ? own->numbers != across || (across != 1 && across != 3)
                      : across % width != 0))
            return vp_fail(VP_ERR_FORMAT, "line %zu has %zu numbers, but a view has %zu", own->line,
                           own->numbers, width);
        if (width == 1 && rows == count && rows > 1 && own->numbers > 1)
            return vp_fail(
                VP_ERR_FORMAT,
                "line %zu has %zu numbers: keep only the angle, or head its column \"angle\"",
                own->line, own->numbers);
        for (const double *cell = all->cells + own->first;
             cell < all->cells + own->first + own->cells; cell++)
            if (!isnan(*cell) && found++ < count * width) values[found - 1] = *cell;
    }
    if (width > 1 && found % width != 0)
        return vp_fail(VP_ERR_FORMAT, "it has %zu numbers, which is not %zu for each view", found,
                       width);
    return found == count * width ? VP_OK
                                  : fail_count(width > 1 ? found / width : found, count, width);
}

static vp_status take_records(sheet *all, size_t count, size_t width, double *values)
{
    if (all->start == all->row_count) return vp_fail(VP_ERR_FORMAT, "it has no numbers");
    const row *first = &all->rows[all->start], *own = first;
    /* If rows are missing, what looked like a title is a row with a flaw. */
    if (all->start > 0 && all->row_count - all->start < count && first[-1].numbers > 0 &&
        first[-1].cells == first->cells)
        own--;
    for (; own < all->rows + all->row_count; own++) {
        if (first->word || !own->word) continue;
        const int brackets = own->word > own->text && own->word[-1] == '(';
        const size_t length = strcspn(own->word, SEPARATORS) + 2 * (size_t)brackets;
        return vp_fail(VP_ERR_FORMAT, "at line %zu, \"%.*s\" is not a finite number", own->line,
                       length < 40 ? (int)length : 40, own->word - brackets);
    }
    /* A data frame without names heads its columns with their numbers. */
    if (all->row_count - all->start == count + 1 && first->text[0] == ',' &&
        first->cells + 1 == first[1].cells)
        all->start++;
    const size_t rows = all->row_count - all->start;
    const int64_t column = choose_column(all, width);
    if (column < 0) return take_series(all, count, width, values);
    if (rows != count) return fail_count(rows, count, width);
    for (size_t i = 0; i < count * width; i++)
        values[i] = cell_at(all, all->start + i / width, (size_t)column + i % width);
    return VP_OK;
}

vp_status vp_ct_file_read(const char *path, int64_t count, int width, double *values,
                          struct stat *stamp)
{
    sheet all = {0};
    vp_status status = read_text(path, stamp, &all.text);
    if (status == VP_OK) status = read_sheet(&all);
    if (status == VP_OK) status = take_records(&all, (size_t)count, (size_t)width, values);
    free(all.text);
    free(all.rows);
    free(all.cells);
    return status;
}
