vp_add_suite(transfers SOURCES transfers.c LIBRARIES test_fixture)
vp_add_suite(cache SOURCES cache.c LIBRARIES test_fixture)
vp_add_suite(devices SOURCES devices.c driver.c INTERNAL LIBRARIES test_fixture ${CMAKE_DL_LIBS})
