vp_add_suite(preview SOURCES preview.c LIBRARIES test_fixture)
