# What goes into other people's programs. So it gets none of this project's sanitizers or libraries.
set(runtime_folder "${CMAKE_INSTALL_LIBDIR}/xgraph")
set(built_runtime "${PROJECT_BINARY_DIR}/lib/xgraph")
file(RELATIVE_PATH runtime_from_tool "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBDIR}/xgraph")

add_library(xgraph_runtime MODULE lib/runtime/greet.c)
target_include_directories(xgraph_runtime PRIVATE lib)
target_compile_options(xgraph_runtime PRIVATE -O2 -fno-sanitize=all -fno-stack-protector -fno-lto)
target_link_options(xgraph_runtime PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,nodelete)
target_link_libraries(xgraph_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(xgraph_runtime PROPERTIES OUTPUT_NAME xgraph-record
  LIBRARY_OUTPUT_DIRECTORY "${built_runtime}")
install(TARGETS xgraph_runtime DESTINATION "${runtime_folder}")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  enable_language(ASM)
  file(GLOB tracing CONFIGURE_DEPENDS lib/runtime/x86_64/*.c)
  target_sources(xgraph_runtime PRIVATE ${tracing} lib/runtime/x86_64/hooks.S)
  set_source_files_properties(${tracing} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)

  configure_file(lib/runtime/gcc/gcc.specs "${built_runtime}/gcc.specs" COPYONLY)
  add_custom_command(OUTPUT "${built_runtime}/gcc-hooks.o" DEPENDS lib/runtime/gcc/hooks.S VERBATIM
    COMMAND "${CMAKE_C_COMPILER}" -c "${PROJECT_SOURCE_DIR}/lib/runtime/gcc/hooks.S"
            -o "${built_runtime}/gcc-hooks.o")
  add_custom_target(gcc_hooks DEPENDS "${built_runtime}/gcc-hooks.o")
  add_dependencies(xgraph_runtime gcc_hooks)
  install(FILES "${built_runtime}/gcc.specs" "${built_runtime}/gcc-hooks.o"
          DESTINATION "${runtime_folder}")
endif()
