vp_add_suite(promise_commits SOURCES commits.c tracer.c LIBRARIES test_io_support)
vp_add_suite(promise_strangers SOURCES strangers.c LIBRARIES test_io_support)
