# What `cmake --install` installs, and the .deb that `cpack` makes of it.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/xgraph")
install(TARGETS xgraph)
install(TARGETS libxgraph EXPORT xgraph INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT xgraph NAMESPACE xgraph:: FILE xgraphTargets.cmake DESTINATION "${package_folder}")
file(RELATIVE_PATH tool_from_package "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/xgraph"
     "${CMAKE_INSTALL_FULL_BINDIR}/xgraph")
configure_file(cmake/xgraphConfig.cmake.in "${generated}/xgraphConfig.cmake" @ONLY)
write_basic_package_version_file("${generated}/xgraphConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES "${generated}/xgraphConfig.cmake" "${generated}/xgraphConfigVersion.cmake"
        DESTINATION "${package_folder}")
install(DIRECTORY include/ TYPE INCLUDE)

# Relative, so that the package works under whichever prefix it ends up.
file(RELATIVE_PATH prefix_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig "${prefix_from_pkgconfig}")
configure_file(cmake/xgraph.pc.in "${generated}/xgraph.pc" @ONLY)
install(FILES "${generated}/xgraph.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The tool has these compiled in. The copies are for users to start their own from.
install(DIRECTORY data/ DESTINATION "${CMAKE_INSTALL_DATADIR}/xgraph")
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "xgraph maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Records a program's calls with no rebuild, explains its slowest ones, and tells\n\
a regression from noise. Includes libxgraph and its headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-liberation)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1")
include(CPack)
