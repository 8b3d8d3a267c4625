/* What Oclgrind prints, but for the races that kernels have by design. */
#include "Testing/Simulator/complaints.h"

#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A race is allowed if its kernel, its kind of memory and the file of its first access are here.
 * Each is on an aligned word. OpenCL 1.2 has no atomic load, and an atomic exchange in the place of
 * one would cost what the load is there to save. */
static struct {
    const char *kernel, *memory, *file;
    bool was_seen;
} races[] = {
    /* Whatever is read as a node's parent is an ancestor, and a root changes only atomically. */
    {"unite", "global", "forest.cl"},
    {"follow_roots", "global", "label.cl"},
    {"jump", "global", "basins.cl"},
    /* A word that moves only one way is read first, to spare an atomic call that would change
     * nothing. A stale value costs that call and no more. */
    {"offer", "global", "basins.cl"},
    {"load", "global", "maxima.cl"},
    {"list_peaks", "global", "blocks.cl"},
    {"number", "global", "maxima.cl"},
    {"survey", "global", "watershed.cl"},
    {"tally", "local", "tally.cl"},
    {"vp_stencil", "global", "stencil.cl"},
    /* What is read is only the first guess for an atomic exchange that compares. */
    {"centre", "global", "maxima.cl"},
    {"vp_map", "global", "prelude.cl"},
    /* It looks for a neighbour's 0, and writes only a 1 over another value. */
    {"first_step", "global", "watershed.cl"},
    /* Steps only fall, and a tile that lowers one wakes the tiles that may have missed that. */
    {"relax", "global", "watershed.cl"},
};

static FILE *printed;

bool collect_complaints(void)
{
    char path[] = "/tmp/voxpipe-simulator-XXXXXX";
    const int written = mkstemp(path);
    if (written < 0) return false;
    printed = fopen(path, "r");
    unlink(path);
    return dup2(written, STDERR_FILENO) >= 0 && printed;
}

typedef struct complaint {
    char title[120], kernel[60], file[60], places[200];
} complaint;

static bool is_allowed(const complaint *own)
{
    /* The library has had that error too, and has dealt with it. */
    if (strcmp(own->kernel, "clBuildProgram") == 0) return true;
    /* VkFFT's kernels work in place with only local fences, and store undefined values. Any of
     * those that reached a kernel of ours would still be reported there. */
    if (strcmp(own->kernel, "VkFFT_main") == 0)
        return strstr(own->title, "Read-write data race at global") ||
               strstr(own->title, "Uninitialized value written to global");
    for (int i = 0; i < ROWS(races) && strstr(own->title, " data race "); i++)
        if (strcmp(own->kernel, races[i].kernel) == 0 && strstr(own->title, races[i].memory) &&
            strcmp(own->file, races[i].file) == 0)
            return races[i].was_seen = true;
    return false;
}

static void add_detail(complaint *own, const char *line)
{
    char number[12], file[sizeof own->file];
    if (sscanf(line, " Kernel: %59s", own->kernel) == 1 ||
        sscanf(line, " Function: %59s", own->kernel) == 1 ||
        sscanf(line, " At line %11s (column %*s of %59[^:]", number, file) != 2)
        return;
    if (!*own->file) memcpy(own->file, file, sizeof file);
    const size_t length = strlen(own->places);
    snprintf(own->places + length, sizeof own->places - length, " %s:%s", file, number);
}

static void add_once(char *text, size_t capacity, const complaint *own)
{
    char line[400];
    const size_t length = strlen(text);
    snprintf(line, sizeof line, "\n%s [%s%s]", own->title, own->kernel, own->places);
    if (*own->title && !is_allowed(own) && !strstr(text, line))
        snprintf(text + length, capacity - length, "%s", line);
}

const char *new_complaints(void)
{
    static char text[1500];
    char *line = NULL;
    size_t capacity = 0;
    complaint own = {0};
    clearerr(printed);
    /* A complaint's first line is the only one that is not indented. */
    for (*text = '\0'; getline(&line, &capacity, printed) > 0;) {
        if (*line == '\t') add_detail(&own, line);
        if (*line == '\t' || *line == '\n' || strstr(line, " generated.")) continue;
        add_once(text, sizeof text, &own);
        own = (complaint){0};
        const char *address = strstr(line, " address 0x");
        snprintf(own.title, sizeof own.title, "%.*s",
                 (int)(address ? (size_t)(address - line) : strcspn(line, "\n")), line);
    }
    add_once(text, sizeof text, &own);
    free(line);
    return text;
}

int report_unseen_races(void)
{
    int unseen = 0;
    for (int i = 0; i < ROWS(races); i++)
        if (!races[i].was_seen)
            unseen += printf("no race in %s of %s\n", races[i].kernel, races[i].file) > 0;
    return unseen;
}
