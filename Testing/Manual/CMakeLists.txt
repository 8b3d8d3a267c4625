if(NOT VOXPIPE_PYTHON OR CMAKE_CROSSCOMPILING)
  vp_skip_test(manual "VOXPIPE_PYTHON is not set, or this is a cross build")
  return()
endif()
add_test(NAME manual COMMAND ${VOXPIPE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py)
set(environment ${test_environment} VOXPIPE=$<TARGET_FILE:voxpipe_command>
                VOXPIPE_LIBRARY=$<TARGET_FILE:voxpipe> "CC=${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}"
                PYTHONPATH=${PROJECT_SOURCE_DIR}/Tools:${PROJECT_SOURCE_DIR}/Testing/Compatibility)
set_tests_properties(manual PROPERTIES ENVIRONMENT "${environment}")
add_custom_target(api_page COMMAND ${VOXPIPE_PYTHON} -B ${PROJECT_SOURCE_DIR}/Tools/api_reference.py
                  VERBATIM COMMENT "Writing Documentation/api.md")
