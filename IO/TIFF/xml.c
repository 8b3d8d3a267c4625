/* Scanning XML. */
#include "IO/TIFF/xml.h"

#include "Core/checked.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

const char *vp_xml_next(const char *at)
{
    while (at && (at = strchr(at, '<'))) {
        if (strncmp(at, "<!--", 4) == 0)
            at = strstr(at, "-->");
        else if (strncmp(at, "<![CDATA[", 9) == 0)
            at = strstr(at, "]]>");
        else if (*++at != '?' && *at != '!')
            return at;
    }
    return NULL;
}

bool vp_xml_is(const char *tag, const char *name)
{
    if ((*tag == '/') != (*name == '/')) return false;
    if (*name == '/') tag++, name++;
    size_t length = strcspn(tag, BLANKS ":/<>");
    if (tag[length] == ':') {
        tag += length + 1;
        length = strcspn(tag, BLANKS "/<>");
    }
    return length == strlen(name) && strncmp(tag, name, length) == 0;
}

const char *vp_xml_find(const char *tag, const char *name, const char *stop)
{
    while ((tag = vp_xml_next(tag)) && !vp_xml_is(tag, stop))
        if (vp_xml_is(tag, name)) return tag;
    return NULL;
}

/* Copies up to a character of `stops`, and resolves the references that units and names need. */
static vp_long_text decode(const char *at, const char *stops)
{
    static const char *const references[][2] = {
        {"&#181;", "\u00b5"},  {"&#xb5;", "\u00b5"}, {"&#x00b5;", "\u00b5"}, {"&#956;", "\u00b5"},
        {"&#x3bc;", "\u00b5"}, {"&#197;", "\u00c5"}, {"&#xc5;", "\u00c5"},   {"&amp;", "&"},
        {"&apos;", "'"},       {"&quot;", "\""},     {"&lt;", "<"},          {"&gt;", ">"}};
    vp_long_text out = {""};
    for (size_t length = 0; *at && !strchr(stops, *at) && length + 3 <= sizeof out.text;) {
        const char *piece = at;
        size_t taken = 1, given = 1;
        for (size_t i = 0; *at == '&' && i < VP_COUNT(references); i++) {
            if (strncasecmp(at, references[i][0], strlen(references[i][0])) != 0) continue;
            piece = references[i][1];
            taken = strlen(references[i][0]);
            given = strlen(piece);
        }
        memcpy(out.text + length, piece, given);
        length += given;
        at += taken;
    }
    return out;
}

vp_long_text vp_xml_attribute(const char *tag, const char *name)
{
    const char *at = tag + strcspn(tag, BLANKS "/<>");
    for (;;) {
        const char *key = at + strspn(at, BLANKS);
        size_t length = strcspn(key, BLANKS "=/<>");
        const char *quote = key + length + strspn(key + length, BLANKS "=");
        if (length == 0 || (*quote != '"' && *quote != '\'')) break;
        const char stops[] = {*quote, '<', '\0'};
        if (length == strlen(name) && strncmp(key, name, length) == 0)
            return decode(quote + 1, stops);
        at = quote + 1 + strcspn(quote + 1, stops);
        if (*at++ != *quote) break;
    }
    return (vp_long_text){""};
}

vp_long_text vp_xml_word(const char *tag)
{
    const char *end = tag + strcspn(tag, "<>");
    if (*end != '>' || end[-1] == '/') return (vp_long_text){""};
    return decode(end + 1 + strspn(end + 1, BLANKS), BLANKS "<");
}
