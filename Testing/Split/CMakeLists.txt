add_library(test_split STATIC graph.c results.c)
target_link_libraries(test_split PUBLIC test_fixture test_pictures)

foreach(suite fusion halos requests property streaming)
  vp_add_suite(${suite} SOURCES ${suite}.c LIBRARIES test_split)
endforeach()
vp_add_suite(property_opencl SOURCES property.c LIBRARIES test_split)
target_compile_definitions(test_property_opencl PRIVATE ON_OPENCL)
