/* Scanning XML for a few attributes of start tags, without building a tree. A tag is known by the
 * address of its name, and is compared without its namespace prefix. The name of an end tag begins
 * with a slash. */
#ifndef VP_IO_TIFF_XML_H
#define VP_IO_TIFF_XML_H

#include "Core/geometry.h"

/* The first tag from `at` on, or NULL. */
const char *vp_xml_next(const char *at);
bool vp_xml_is(const char *tag, const char *name);
/* The first tag called `name` after `tag`, unless one called `stop` comes before it. */
const char *vp_xml_find(const char *tag, const char *name, const char *stop);

/* The attribute's value, or "". */
vp_long_text vp_xml_attribute(const char *tag, const char *name);
/* The first word within the element, or "". */
vp_long_text vp_xml_word(const char *tag);

#endif
