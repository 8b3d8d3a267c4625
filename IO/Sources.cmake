find_package(TIFF 4.1 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(ZLIB REQUIRED)
vp_link_dependency(TIFF::TIFF tiff)
vp_link_dependency(PNG::PNG png)
vp_link_dependency(ZLIB::ZLIB z)

# libdeflate inflates faster than zlib. Most builds of libtiff load it already.
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY deflate)
if(LIBDEFLATE_INCLUDE_DIR AND LIBDEFLATE_LIBRARY)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/inflate.c PROPERTIES
                              COMPILE_DEFINITIONS VP_HAVE_LIBDEFLATE)
  target_include_directories(voxpipe_objects SYSTEM PRIVATE ${LIBDEFLATE_INCLUDE_DIR})
  vp_link_dependency(${LIBDEFLATE_LIBRARY} deflate)
endif()

# ISA-L inflates and deflates streams several times as fast as zlib.
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
find_library(ISAL_LIBRARY isal)
if(ISAL_INCLUDE_DIR AND ISAL_LIBRARY)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/deflate.c
                              ${CMAKE_CURRENT_LIST_DIR}/Array/decode_deflate.c PROPERTIES
                              COMPILE_DEFINITIONS VP_HAVE_ISAL)
  target_include_directories(voxpipe_objects SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
  vp_link_dependency(${ISAL_LIBRARY} isal)
endif()

file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(voxpipe_objects PRIVATE ${io_sources})

# The DICOM helper, a program beside the library. GDCM's own CMake package is not used, because
# Debian's fails unless all of GDCM's tools and bindings are installed too.
find_path(GDCM_INCLUDE_DIR gdcmPixmapReader.h PATH_SUFFIXES gdcm-3.2 gdcm-3.1 gdcm-3.0)
set(gdcm_libraries)
foreach(part MSFF DICT DSED Common)
  find_library(GDCM_${part}_LIBRARY gdcm${part})
  list(APPEND gdcm_libraries ${GDCM_${part}_LIBRARY})
endforeach()
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/DICOM/client.c PROPERTIES
                            COMPILE_DEFINITIONS VP_INSTALLED_IN="${CMAKE_INSTALL_FULL_LIBDIR}")
if(VOXPIPE_DICOM AND GDCM_INCLUDE_DIR AND NOT gdcm_libraries MATCHES NOTFOUND)
  file(GLOB helper_sources ${CMAKE_CURRENT_LIST_DIR}/DICOM/Helper/*.cpp)
  add_executable(voxpipe_dicom ${helper_sources})
  get_target_property(helper_options voxpipe_dicom COMPILE_OPTIONS)
  list(FILTER helper_options EXCLUDE REGEX prototypes)
  set_target_properties(voxpipe_dicom PROPERTIES OUTPUT_NAME voxpipe-dicom CXX_STANDARD 17
                        COMPILE_OPTIONS "${helper_options}"
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  target_include_directories(voxpipe_dicom PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(voxpipe_dicom SYSTEM PRIVATE ${GDCM_INCLUDE_DIR})
  target_link_libraries(voxpipe_dicom PRIVATE ${gdcm_libraries} ZLIB::ZLIB)
  add_dependencies(voxpipe_objects voxpipe_dicom)
elseif(VOXPIPE_DICOM)
  message(STATUS "GDCM is not installed, so DICOM cannot be read")
endif()
