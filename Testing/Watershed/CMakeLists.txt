vp_add_suite(watershed SOURCES watershed.c)
