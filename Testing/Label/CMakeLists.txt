vp_add_suite(label SOURCES label.c)
