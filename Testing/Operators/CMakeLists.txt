vp_add_suite(solver SOURCES solver.c LIBRARIES test_fixture)
vp_add_suite(expression SOURCES expression.c LIBRARIES test_fixture)
