vp_add_suite(solver SOURCES solver.c LIBRARIES test_fixture)
