set(VOXPIPE_PYTHON "" CACHE FILEPATH "A Python that has Testing/Peers/requirements.txt")
set(environment ${test_environment} VOXPIPE=$<TARGET_FILE:voxpipe_command>
                VOXPIPE_HAS_DICOM=$<TARGET_EXISTS:voxpipe_dicom>)
foreach(name conformance formats benchmark)
  if(VP_SANITIZED AND name STREQUAL benchmark)
    vp_skip_test(${name} "Python cannot load a library that has a sanitizer")
  elseif(VOXPIPE_PYTHON)
    add_test(NAME ${name} COMMAND ${VOXPIPE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 1) # long, so first
  else()
    vp_skip_test(${name} "VOXPIPE_PYTHON is not set")
  endif()
endforeach()

add_executable(skeleton_speed skeleton_speed.c)
target_link_libraries(skeleton_speed PRIVATE voxpipe)

add_executable(osem_speed osem_speed.c)
target_include_directories(osem_speed PRIVATE ${VP_GENERATED})
target_compile_definitions(osem_speed PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(osem_speed PRIVATE voxpipe OpenCL::OpenCL)
set_target_properties(osem_speed PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${VOXPIPE_OPENCL}>>)

add_executable(overhead_speed overhead_speed.c)
target_link_libraries(overhead_speed PRIVATE voxpipe)
