vp_add_suite(huge SOURCES huge.c)
