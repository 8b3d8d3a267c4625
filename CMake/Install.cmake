# What `cmake --install` gives. All paths within it are relative, so that it can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/voxpipe)
set(staged ${PROJECT_BINARY_DIR}/package)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(voxpipe_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS voxpipe voxpipe_static EXPORT voxpipe)
install(TARGETS voxpipe_command)
if(TARGET voxpipe_dicom)
  # The library looks for it in its own folder.
  install(TARGETS voxpipe_dicom RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET voxpipe_mpi)
  # The command looks for it in the library's folder.
  install(TARGETS voxpipe_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/voxpipe TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY Documentation Examples TYPE DOC)
install(FILES Tools/Completion/voxpipe.bash RENAME voxpipe
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES Tools/Completion/voxpipe.zsh RENAME _voxpipe
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT voxpipe.1 COMMAND voxpipe_command help --man > voxpipe.1
                     DEPENDS voxpipe_command VERBATIM)
  add_custom_target(voxpipe_man_page ALL DEPENDS voxpipe.1)
  install(FILES ${PROJECT_BINARY_DIR}/voxpipe.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(EXPORT voxpipe NAMESPACE voxpipe:: FILE voxpipe-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staged}/voxpipe-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/voxpipe-config.cmake ${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake
              ${staged}/voxpipe-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN VP_DEPENDENCIES " " dependencies)
configure_file(${CMAKE_CURRENT_LIST_DIR}/voxpipe.pc.in ${staged}/voxpipe.pc @ONLY)
install(FILES ${staged}/voxpipe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
