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
              completion without_opencl nuclei batch slips)
  vp_add_suite(command_${suite} SOURCES ${suite}.c LIBRARIES test_command_support)
endforeach()
vp_add_suite(command_install SOURCES install.c LIBRARIES test_command_support
             NATIVE "the projects that use the installed package need a native compiler")
add_executable(test_other_build other_build.c) # for Tools/port
target_link_libraries(test_other_build PRIVATE test_command_support)
target_sources(test_command_json_output PRIVATE ${PROJECT_SOURCE_DIR}/Tools/Command/json.c)
target_compile_definitions(test_command_install PRIVATE CMAKE="${CMAKE_COMMAND}"
                                                        BUILD_FOLDER="${PROJECT_BINARY_DIR}"
                           CPACK="${CMAKE_CPACK_COMMAND}")
add_dependencies(test_command_install voxpipe_static)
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

# Only GPU/ differs in such a build, so the other objects serve as they are.
set(objects $<TARGET_OBJECTS:voxpipe_objects>)
add_library(voxpipe_without_opencl SHARED ${PROJECT_SOURCE_DIR}/GPU/absent.c
            "$<FILTER:${objects},EXCLUDE,[.]dir/[./]*GPU/>" "$<FILTER:${objects},INCLUDE,${VP_WITHOUT_OPENCL_TOO}>")
get_target_property(libraries voxpipe_objects LINK_LIBRARIES)
list(REMOVE_ITEM libraries OpenCL::OpenCL)
target_link_libraries(voxpipe_without_opencl PRIVATE ${libraries})
target_link_options(voxpipe_without_opencl PRIVATE LINKER:--no-undefined)
target_include_directories(voxpipe_without_opencl PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(voxpipe_without_opencl PRIVATE VP_WITHOUT_OPENCL)
set_target_properties(voxpipe_without_opencl PROPERTIES C_VISIBILITY_PRESET hidden OUTPUT_NAME voxpipe
                      SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/without_opencl)
add_dependencies(test_command_without_opencl voxpipe_without_opencl)
