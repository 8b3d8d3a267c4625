add_library(test_pictures STATIC content.c picture.c samples.c)
target_link_libraries(test_pictures PUBLIC test_support)

add_executable(test_filters
  case.c combinations.c families.c judge.c large.c median_proof.c
  reference.c reference_geometry.c reference_gradient.c reference_measure.c reference_point.c
  reference_operator.c reference_source.c
  reference_window.c refusals.c rounding.c run.c splits.c statistical.c suite.c ways.c)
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
