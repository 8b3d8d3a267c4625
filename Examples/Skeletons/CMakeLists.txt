# Testing/Skeletons/examples.c runs these and checks their results.
add_custom_target(skeleton_examples)
foreach(example dot_product matrix_product sobel gaussian_blur canny heat mandelbrot trapezoid pi)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE voxpipe::voxpipe m)
  add_dependencies(skeleton_examples example_${example})
endforeach()
