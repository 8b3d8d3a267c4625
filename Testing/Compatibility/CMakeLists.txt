vp_add_suite(struct_sizes SOURCES struct_sizes.c LIBRARIES test_fixture)
vp_add_suite(names SOURCES names.c LIBRARIES test_fixture)

if(NOT VOXPIPE_PYTHON)
  vp_skip_test(compatibility "VOXPIPE_PYTHON is not set")
  return()
endif()
set(command ${CMAKE_COMMAND} -E env ${test_environment} VOXPIPE=$<TARGET_FILE:voxpipe_command>
            VOXPIPE_LIBRARY=$<TARGET_FILE:voxpipe>
            ${VOXPIPE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compatibility.py)
add_test(NAME compatibility COMMAND ${command})
set_tests_properties(compatibility PROPERTIES SKIP_RETURN_CODE 77)
add_custom_target(baseline COMMAND ${command} --record DEPENDS voxpipe_command VERBATIM
                  COMMENT "Writing Testing/Compatibility/Baseline")
