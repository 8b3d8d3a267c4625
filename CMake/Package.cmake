# `cpack` in the build folder makes a tarball and, where dpkg is installed, a .deb.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "image filter pipelines for CPUs and GPUs")
set(CPACK_PACKAGE_DESCRIPTION
    "A C library and a command for microscopy stacks, CT and MR volumes and raw projections.
Pipelines run on the CPU's vector units and on GPUs through OpenCL, in tiles if need be.")
set(CPACK_PACKAGE_CONTACT "voxpipe maintainers")
set(CPACK_PACKAGE_FILE_NAME voxpipe-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ)
find_program(VOXPIPE_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(VOXPIPE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
if(VOXPIPE_OPENCL)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)
endif()
include(CPack)
