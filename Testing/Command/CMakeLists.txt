add_library(test_probe_driver MODULE probe_driver.c)

add_library(test_command_support STATIC json_reader.c shell.c)
target_link_libraries(test_command_support PUBLIC test_support voxpipe)
target_compile_definitions(test_command_support PUBLIC
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:voxpipe_command>"
  LIBRARY_FOLDER="$<TARGET_FILE_DIR:voxpipe>"
  PROBE_DRIVER="$<TARGET_FILE:test_probe_driver>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  VERSION="${PROJECT_VERSION}")
add_dependencies(test_command_support voxpipe_command filter_reference example_edges example_frames
                 test_probe_driver)

foreach(suite usage json_output interactive opencl examples alignment real_images plugins filter_examples
              install nuclei slips)
  vp_add_suite(command_${suite} SOURCES ${suite}.c LIBRARIES test_command_support)
endforeach()
target_sources(test_command_json_output PRIVATE ${PROJECT_SOURCE_DIR}/Tools/Command/json.c)
target_compile_definitions(test_command_install PRIVATE CMAKE="${CMAKE_COMMAND}"
                                                        BUILD_FOLDER="${PROJECT_BINARY_DIR}")
add_dependencies(test_command_filter_examples example_laplacian example_gpu_add example_iterator
                 example_mixed example_convolution example_plugin example_pipeline_test
                 example_parts)

add_dependencies(test_command_nuclei example_nuclei_stack)
add_dependencies(test_command_plugins example_plugin)
foreach(flaw none version symbol clash twins descriptor)
  add_library(test_plugin_${flaw} MODULE bad_plugin.c)
  target_compile_definitions(test_plugin_${flaw} PRIVATE FLAW_${flaw})
  target_link_libraries(test_plugin_${flaw} PRIVATE voxpipe)
  add_dependencies(test_command_plugins test_plugin_${flaw})
endforeach()
