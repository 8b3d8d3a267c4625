vp_add_suite(demons SOURCES demons.c)
