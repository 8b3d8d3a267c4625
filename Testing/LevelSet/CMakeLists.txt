vp_add_suite(level_set SOURCES level_set.c)
vp_add_suite(level_set_manual SOURCES manual.c LIBRARIES test_command_support)
