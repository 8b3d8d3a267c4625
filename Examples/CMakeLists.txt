# Testing/Command/examples.c runs these and checks their results.
foreach(example edges frames)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE voxpipe::voxpipe)
endforeach()
