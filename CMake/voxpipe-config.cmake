# find_package(voxpipe) gives voxpipe::voxpipe, voxpipe::static and voxpipe_add_kernels().
include(${CMAKE_CURRENT_LIST_DIR}/voxpipe-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake)
