vp_add_suite(geometry SOURCES geometry.c LIBRARIES test_fixture)
