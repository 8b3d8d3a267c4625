vp_add_suite(distance SOURCES distance.c)
