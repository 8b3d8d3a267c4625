vp_add_suite(objects SOURCES objects.c LIBRARIES test_fixture INTERNAL)
vp_add_suite(objects_split SOURCES split.c LIBRARIES test_fixture)
