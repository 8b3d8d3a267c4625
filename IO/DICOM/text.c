/* DICOM's character sets, turned into UTF-8. Most are parts of ISO 2022, in which an escape
 * sequence gives the bytes below 128, or those above, another meaning. */
#include "Core/text.h"
#include "Core/checked.h"
#include "IO/DICOM/dicom.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPE '\033'

typedef struct character_set {
    const char *term;     /* how its name in SpecificCharacterSet ends */
    const char *escape;   /* what follows the escape byte; NULL if it is not of ISO 2022 */
    const char *encoding; /* for iconv; NULL for ASCII */
    size_t bytes;         /* of a character; 0 if that varies */
    bool low;             /* its bytes are below 128, and iconv wants their top bits set */
    char prefix;          /* a byte that iconv wants before each character */
} character_set;

static const character_set sets[] = {
    {"IR 6", "(B", NULL, 1, true},
    {"IR 14", "(J", NULL, 1, true}, /* its yen sign is DICOM's backslash */
    {"IR 87", "$B", "EUC-JP", 2, true},
    {"IR 159", "$(D", "EUC-JP", 2, true, '\x8f'},
    {"IR 13", ")I", "EUC-JP", 1, false, '\x8e'},
    {"IR 149", "$)C", "EUC-KR", 2},
    {"IR 58", "$)A", "GB2312", 2},
    {"IR 100", "-A", "ISO-8859-1", 1},
    {"IR 101", "-B", "ISO-8859-2", 1},
    {"IR 109", "-C", "ISO-8859-3", 1},
    {"IR 110", "-D", "ISO-8859-4", 1},
    {"IR 144", "-L", "ISO-8859-5", 1},
    {"IR 127", "-G", "ISO-8859-6", 1},
    {"IR 126", "-F", "ISO-8859-7", 1},
    {"IR 138", "-H", "ISO-8859-8", 1},
    {"IR 148", "-M", "ISO-8859-9", 1},
    {"IR 203", "-b", "ISO-8859-15", 1},
    {"IR 166", "-T", "TIS-620", 1},
    {"IR 192", NULL, "UTF-8"},
    {"GB18030", NULL, "GB18030"},
    {"GBK", NULL, "GBK"},
};

/* The first of the named sets that gives the bytes above 127 a meaning, or NULL. */
static const character_set *first_high_set(const char *names)
{
    for (const char *name = names; *name; name += *name == '\\') {
        size_t whole = strcspn(name, "\\"), length = whole;
        while (length > 0 && name[length - 1] == ' ') length--;
        for (const character_set *set = sets; set < sets + VP_COUNT(sets); set++) {
            size_t ending = strlen(set->term);
            if (!set->low && ending <= length &&
                strncmp(name + length - ending, set->term, ending) == 0)
                return set;
        }
        name += whole;
    }
    return NULL;
}

static const character_set *set_of_escape(const char *at)
{
    for (const character_set *set = sets; *at == ESCAPE && set < sets + VP_COUNT(sets); set++)
        if (set->escape && strncmp(at + 1, set->escape, strlen(set->escape)) == 0) return set;
    return NULL;
}

typedef struct decoder {
    vp_string out;
    const char *encoding; /* what `converter` was opened for; NULL while it is not open */
    iconv_t converter;
} decoder;

static void close_converter(decoder *self)
{
    if (self->encoding) iconv_close(self->converter);
    self->encoding = NULL;
}

/* Adds the character that is exactly these bytes, if they are one. */
static bool convert(decoder *self, const char *encoding, char *bytes, size_t count)
{
    if (self->encoding != encoding) {
        close_converter(self);
        self->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)self->converter == -1) return false;
        self->encoding = encoding;
    }
    char text[16] = "", *end = text;
    size_t room = sizeof text - 1;
    if (iconv(self->converter, &bytes, &count, &end, &room) == (size_t)-1) return false;
    if (!vp_is_utf8(text)) return false; /* glibc lets what lies past U+10FFFF through */
    vp_string_add(&self->out, "%s", text);
    return true;
}

/* Adds the character at `at`, or U+FFFD if there is none, and gives the bytes that it took. */
static size_t add_character(decoder *self, const character_set *set, const char *at)
{
    char bytes[5] = {set->prefix};
    size_t lead = set->prefix != 0, count = 0, most = set->bytes ? set->bytes : 4;
    while (count < most && at[count] && at[count] != ESCAPE) {
        bytes[lead + count] = (char)(at[count] | (set->low ? 0x80 : 0));
        count++;
        if (count >= set->bytes && convert(self, set->encoding, bytes, lead + count)) return count;
    }
    vp_string_add(&self->out, "\ufffd");
    return set->low ? count : 1;
}

char *vp_dicom_decode(const char *set_names, const char *text)
{
    const character_set *low = sets, *high = first_high_set(set_names ? set_names : "");
    if (!high && !strchr(text, ESCAPE)) return vp_copy_as_utf8(text);
    decoder self = {0};
    vp_string_add(&self.out, "%s", "");
    for (const char *at = text; *at;) {
        unsigned char byte = (unsigned char)*at;
        const character_set *named = set_of_escape(at);
        if (named) {
            *(named->low ? &low : &high) = named;
            at += 1 + strlen(named->escape);
        } else if (byte == ESCAPE || (byte >= 0x80 && !high)) {
            vp_string_add(&self.out, "\ufffd");
            at++;
        } else if (byte >= 0x80 || (byte > ' ' && low->encoding)) {
            at += add_character(&self, byte >= 0x80 ? high : low, at);
        } else {
            vp_string_add(&self.out, "%c", *at++);
        }
    }
    close_converter(&self);
    if (!self.out.failed) return self.out.text;
    free(self.out.text);
    return NULL;
}
