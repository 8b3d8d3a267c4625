vp_add_suite(fourier SOURCES methods.c LIBRARIES test_fixture)
