add_library(test_probe_driver MODULE probe_driver.c)

add_library(test_command_support STATIC json_reader.c shell.c)
target_link_libraries(test_command_support PUBLIC test_support voxpipe)
target_compile_definitions(test_command_support PUBLIC
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:voxpipe_command>"
  PROBE_DRIVER="$<TARGET_FILE:test_probe_driver>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  VERSION="${PROJECT_VERSION}")
add_dependencies(test_command_support voxpipe_command filter_reference example_edges example_frames
                 test_probe_driver)

foreach(suite usage json_output interactive opencl examples real_images)
  vp_add_suite(command_${suite} SOURCES ${suite}.c LIBRARIES test_command_support)
endforeach()
target_sources(test_command_json_output PRIVATE ${PROJECT_SOURCE_DIR}/Tools/Command/json.c)
