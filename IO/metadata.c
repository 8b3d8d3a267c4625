/* What a file says beyond its pixels and geometry. */
#include "IO/metadata.h"

#include "Core/Files/header.h"
#include "Core/grow.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 4096 };

bool vp_is_utf8(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    while (*at) {
        unsigned lead = *at++;
        if (lead < 0x80) continue;
        if (lead < 0xc2 || lead > 0xf4) return false;
        /* Overlong forms, surrogates and what lies past U+10FFFF show in the second byte. */
        if ((lead == 0xe0 && *at < 0xa0) || (lead == 0xed && *at > 0x9f) ||
            (lead == 0xf0 && *at < 0x90) || (lead == 0xf4 && *at > 0x8f))
            return false;
        for (int more = 1 + (lead >= 0xe0) + (lead >= 0xf0); more > 0; more--)
            if ((*at++ & 0xc0) != 0x80) return false;
    }
    return true;
}

char *vp_copy_as_utf8(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (vp_is_utf8(text)) return strdup(text);
    char *copy = malloc(2 * strlen(text) + 1), *out = copy;
    if (!copy) return NULL;
    for (; *at; at++) {
        if (*at >= 0x80) *out++ = (char)(0xc0 | *at >> 6);
        *out++ = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    *out = '\0';
    return copy;
}

static bool has_key(const vp_metadata *metadata, const char *key)
{
    for (size_t i = 0; i < metadata->count; i++)
        if (strcmp(metadata->entries[i].key, key) == 0) return true;
    return false;
}

void vp_metadata_add(vp_metadata *metadata, const char *key, const char *format, ...)
{
    if (!metadata || metadata->count == MOST_ENTRIES) return;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    vp_metadata_entry entry = {vp_copy_as_utf8(key), text ? vp_copy_as_utf8(vp_trim(text)) : NULL};
    free(text);
    vp_metadata_entry *entries =
        vp_grow(metadata->entries, metadata->count, &metadata->capacity, sizeof entry);
    if (entries) metadata->entries = entries;
    if (!entries || !entry.key || !entry.value) {
        metadata->failed = true;
    } else if (entry.value[0] && !has_key(metadata, entry.key)) {
        entries[metadata->count++] = entry;
        return;
    }
    free(entry.key);
    free(entry.value);
}

void vp_metadata_free(vp_metadata *metadata)
{
    for (size_t i = 0; i < metadata->count; i++) {
        free(metadata->entries[i].key);
        free(metadata->entries[i].value);
    }
    free(metadata->entries);
    *metadata = (vp_metadata){0};
}
