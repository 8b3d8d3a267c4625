# CPack runs this on the staged files. Its own search would make the .deb depend on GDCM and MPI,
# without which all else works.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

set(arguments "")
macro(vp_needs_of field)
  foreach(name ${ARGN})
    file(GLOB_RECURSE files LIST_DIRECTORIES false ${CPACK_TEMPORARY_DIRECTORY}/${name})
    list(FILTER files EXCLUDE REGEX "/completions/voxpipe$")
    list(APPEND arguments -d${field} ${files})
  endforeach()
endmacro()
vp_needs_of(Depends voxpipe libvoxpipe.so.${CPACK_PACKAGE_VERSION})
vp_needs_of(Recommends voxpipe-dicom)
vp_needs_of(Suggests voxpipe-mpi.so)

# It expects a source package, and finds the package's own library by the folder DEBIAN.
set(work ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${work}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${arguments} WORKING_DIRECTORY ${work}
                OUTPUT_VARIABLE found ERROR_VARIABLE complaint RESULT_VARIABLE failed)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
if(failed)
  message(FATAL_ERROR "dpkg-shlibdeps failed: ${complaint}")
endif()

foreach(field Depends Recommends Suggests)
  string(TOUPPER CPACK_DEBIAN_PACKAGE_${field} variable)
  if(found MATCHES "shlibs:${field}=([^\n]+)")
    string(JOIN ", " ${variable} "${CMAKE_MATCH_1}" ${${variable}})
  endif()
endforeach()
