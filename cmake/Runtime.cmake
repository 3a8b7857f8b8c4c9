# What goes into other people's programs. So it gets none of this project's sanitizers or libraries.
set(runtime_folder "${CMAKE_INSTALL_LIBDIR}/xgraph")
set(built_runtime "${PROJECT_BINARY_DIR}/lib/xgraph")
file(RELATIVE_PATH runtime_from_tool "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBDIR}/xgraph")

if(NOT EXISTS "${PROJECT_SOURCE_DIR}/lib/runtime/${CMAKE_SYSTEM_PROCESSOR}")
  add_custom_target(xgraph_runtime)
  return()
endif()

enable_language(ASM)
file(GLOB runtime_sources CONFIGURE_DEPENDS lib/runtime/*.c lib/runtime/preload/*.c
     "lib/runtime/${CMAKE_SYSTEM_PROCESSOR}/*.[cS]")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB tracing CONFIGURE_DEPENDS lib/runtime/trace/*.c)
  list(APPEND runtime_sources ${tracing})
else()
  list(FILTER runtime_sources EXCLUDE REGEX "/(interpose|unwinders)\\.c$")
endif()

# It links no library, and the hooks save no vector register.
add_library(xgraph_runtime MODULE ${runtime_sources})
target_include_directories(xgraph_runtime PRIVATE lib)
target_compile_options(xgraph_runtime PRIVATE -O2 -ffreestanding -fasynchronous-unwind-tables
  -mgeneral-regs-only -fno-sanitize=all -fno-stack-protector -fno-lto
  "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>")
target_link_options(xgraph_runtime PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs LINKER:-z,now
  LINKER:-z,nodelete)
set_target_properties(xgraph_runtime PROPERTIES OUTPUT_NAME xgraph-record
  LIBRARY_OUTPUT_DIRECTORY "${built_runtime}")
install(TARGETS xgraph_runtime DESTINATION "${runtime_folder}")
