vp_add_suite(planes SOURCES planes.c)
