find_package(TIFF REQUIRED)
find_package(PNG REQUIRED)

add_library(test_io_support STATIC files.c make_dicom.c make_png.c make_tiff.c)
target_link_libraries(test_io_support PUBLIC test_support TIFF::TIFF PNG::PNG ZLIB::ZLIB)
target_compile_definitions(test_io_support PUBLIC HAVE_DICOM=$<TARGET_EXISTS:voxpipe_dicom>)

foreach(suite tiff_storage tiff_description png nifti text_headers arrays series dicom writing
              damage updates ome_sets real_files)
  vp_add_suite(io_${suite} SOURCES ${suite}.c LIBRARIES test_io_support)
endforeach()
vp_add_suite(io_formats SOURCES formats.c INTERNAL LIBRARIES test_io_support)
vp_add_suite(io_libraries SOURCES libraries.c INTERNAL LIBRARIES test_io_support)
vp_add_suite(io_doubts SOURCES doubts.c LIBRARIES test_io_support)
