# Reconstruction against exact projections, and what the harness cannot describe.
vp_add_suite(backproject SOURCES backproject.c LIBRARIES test_fixture)
vp_add_suite(center SOURCES center.c LIBRARIES test_fixture)
