# The library, its headers, and the package that `find_package(ladnn)` reads.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ladnn)
install(TARGETS ladnn EXPORT ladnn)
install(DIRECTORY dnn/include/ladnn DESTINATION include)
install(FILES LICENSE TYPE DOC)
# The library's dependencies are all private, so the exported target is the whole package.
install(EXPORT ladnn NAMESPACE ladnn:: FILE ladnnConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ladnnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ladnnConfigVersion.cmake DESTINATION ${package_dir})
