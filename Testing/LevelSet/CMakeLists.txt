vp_add_suite(level_set SOURCES level_set.c)
