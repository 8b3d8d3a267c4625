# Reconstruction against exact projections, and what the harness cannot describe.
vp_add_suite(backproject SOURCES backproject.c LIBRARIES test_fixture)
vp_add_suite(center SOURCES center.c LIBRARIES test_fixture)
vp_add_suite(backproject_device SOURCES backproject_device.c ../GPU/driver.c INTERNAL OPENCL
             LIBRARIES test_fixture ${CMAKE_DL_LIBS})
vp_add_suite(slabs SOURCES slabs.c LIBRARIES test_split)
vp_add_suite(fbp SOURCES fbp.c LIBRARIES test_fixture)
vp_add_suite(scan_files SOURCES scan_files.c LIBRARIES test_fixture)
vp_add_suite(scanner_folders SOURCES folders.c LIBRARIES test_fixture)
vp_add_suite(projections SOURCES projections.c LIBRARIES test_fixture)
vp_add_suite(adjoint SOURCES adjoint.c INTERNAL LIBRARIES test_fixture)
vp_add_suite(iterative SOURCES iterative.c LIBRARIES test_fixture)
vp_add_suite(tomography_mistakes SOURCES mistakes.c LIBRARIES test_command_support)
