set(VOXPIPE_PYTHON "" CACHE FILEPATH "A Python that has Testing/Peers/requirements.txt")
if(VOXPIPE_PYTHON)
  add_test(NAME conformance COMMAND ${VOXPIPE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_conformance.py)
  set_tests_properties(conformance PROPERTIES ENVIRONMENT
                       "${test_environment};VOXPIPE=$<TARGET_FILE:voxpipe_command>")
else()
  add_test(NAME conformance COMMAND sh -c "echo 'SKIPPED: VOXPIPE_PYTHON is not set'; exit 77")
  set_tests_properties(conformance PROPERTIES SKIP_RETURN_CODE 77)
endif()
