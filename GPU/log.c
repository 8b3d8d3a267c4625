/* A compiler's log, for people to read. */
#include "GPU/log.h"

#include <stdlib.h>
#include <string.h>

static void add_place(vp_string *out, const char *text, long wanted)
{
    const char *file = "program\"";
    long line = 1;
    for (long passed = 1; passed < wanted && *text; passed++) {
        line++;
        if (strncmp(text, "#line ", 6) == 0) {
            char *end = NULL;
            line = strtol(text + 6, &end, 10);
            if (strncmp(end, " \"", 2) == 0) file = end + 2;
        }
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
    vp_string_add(out, "%.*s:%ld", (int)strcspn(file, "\"\n"), file, line);
}

void vp_add_build_log(vp_string *out, const char *text, const char *log)
{
    static const char mark[] = "<kernel>:";
    for (const char *found; (found = strstr(log, mark));) {
        char *end = NULL;
        vp_string_add(out, "%.*s", (int)(found - log), log);
        add_place(out, text, strtol(found + strlen(mark), &end, 10));
        log = end;
    }
    vp_string_add(out, "%s", log);
}
