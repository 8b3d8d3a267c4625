vp_add_suite(flood SOURCES flood.c INTERNAL)
