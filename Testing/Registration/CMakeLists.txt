vp_add_suite(register SOURCES register.c scene.c)
