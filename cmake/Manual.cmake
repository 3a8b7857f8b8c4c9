# The man page and the shell completions, written from the tool's own tables.
include(GNUInstallDirs)

file(GLOB manual_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/manual/*.c")
add_executable(xgraph-manual ${manual_sources})
target_include_directories(xgraph-manual PRIVATE "${PROJECT_SOURCE_DIR}/tools/xgraph")
target_link_libraries(xgraph-manual PRIVATE xgraph_tool)
set_target_properties(xgraph-manual PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec")

set(manual_files "${generated}/xgraph.1" "${generated}/xgraph.bash" "${generated}/_xgraph")
add_custom_command(OUTPUT ${manual_files} COMMAND xgraph-manual ${manual_files}
  DEPENDS xgraph-manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual_files})

install(FILES "${generated}/xgraph.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${generated}/xgraph.bash" RENAME xgraph
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Debian's zsh looks in site-functions only under /usr/local.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_functions vendor-completions)
else()
  set(zsh_functions site-functions)
endif()
set(XGRAPH_ZSH_COMPLETIONS "${CMAKE_INSTALL_DATADIR}/zsh/${zsh_functions}" CACHE STRING
  "Where to install the zsh completion")
install(FILES "${generated}/_xgraph" DESTINATION "${XGRAPH_ZSH_COMPLETIONS}")
