add_compile_options($<$<CONFIG:Release>:-O2>)
# The references have one thread, and would take most of ThreadSanitizer's time.
if(CMAKE_C_FLAGS MATCHES sanitize=thread)
  add_compile_options(-fno-sanitize=thread)
endif()

add_library(test_pictures STATIC content.c picture.c samples.c)
target_link_libraries(test_pictures PUBLIC test_support)

file(GLOB groups CONFIGURE_DEPENDS Families/*.c)
file(GLOB references CONFIGURE_DEPENDS References/*.c)
add_executable(test_filters ${groups} ${references}
  case.c combinations.c families.c judge.c large.c median_proof.c reference.c refusals.c rounding.c
  run.c splits.c statistical.c suite.c ways.c)
list(TRANSFORM groups REPLACE ".*/(.*)[.]c$" "\\1_group")
list(JOIN groups ", " names)
list(JOIN groups ", &" addresses)
vp_generate(${CMAKE_CURRENT_BINARY_DIR}/groups.h
            "extern const group ${names};\nconst group *const groups[] = {&${addresses}, NULL};\n")
target_include_directories(test_filters PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(suite.c PROPERTIES COMPILE_DEFINITIONS
                            IS_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
# A reference is declared in the file of Families/ that uses it.
set_source_files_properties(${references} PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)
target_link_libraries(test_filters PRIVATE test_pictures voxpipe)

# More shards than cores, so that `ctest -j` keeps them all busy.
set(shards 8)
foreach(shard RANGE 1 ${shards})
  add_test(NAME filters_${shard} COMMAND test_filters)
  set_tests_properties(filters_${shard} PROPERTIES
                       ENVIRONMENT "${test_environment};VOXPIPE_TEST_SHARD=${shard}/${shards}")
endforeach()

add_executable(test_filters_ways list_ways.c ways.c)
target_include_directories(test_filters_ways PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_filters_ways PRIVATE voxpipe)
add_test(NAME filters_ways COMMAND test_filters_ways)
set_tests_properties(filters_ways PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77)
