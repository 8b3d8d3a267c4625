find_package(TIFF 4.1 REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(voxpipe_objects PUBLIC TIFF::TIFF PNG::PNG ZLIB::ZLIB)

# libdeflate inflates faster than zlib. Most builds of libtiff load it already.
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY deflate)
if(LIBDEFLATE_INCLUDE_DIR AND LIBDEFLATE_LIBRARY)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/inflate.c PROPERTIES
                              COMPILE_DEFINITIONS VP_HAVE_LIBDEFLATE)
  target_include_directories(voxpipe_objects SYSTEM PRIVATE ${LIBDEFLATE_INCLUDE_DIR})
  target_link_libraries(voxpipe_objects PUBLIC ${LIBDEFLATE_LIBRARY})
endif()

set(io_sources
    file.c format.c inflate.c read.c replace.c write.c
    PNG/format.c PNG/geometry.c PNG/read.c PNG/write.c
    TIFF/calibration.c TIFF/format.c TIFF/handle.c TIFF/header.c TIFF/imagej.c TIFF/ome.c
    TIFF/page.c TIFF/read.c TIFF/samples.c TIFF/shape.c TIFF/write.c)
list(TRANSFORM io_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
target_sources(voxpipe_objects PRIVATE ${io_sources})
