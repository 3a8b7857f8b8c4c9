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
function(add_runtime target)
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} PRIVATE lib)
  target_compile_options(${target} PRIVATE -O2 -ffreestanding -fasynchronous-unwind-tables
    -mgeneral-regs-only -fno-sanitize=all -fno-stack-protector -fno-lto
    "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>")
  target_link_options(${target} PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs LINKER:-z,now
    LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${built_runtime}")
  install(TARGETS ${target} DESTINATION "${runtime_folder}")
endfunction()

add_runtime(xgraph_runtime ${runtime_sources})
set_target_properties(xgraph_runtime PROPERTIES OUTPUT_NAME xgraph-record)

# The same again for ptrace, with one segment of code and one of data.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB injected_sources CONFIGURE_DEPENDS lib/runtime/injected/*.[cS])
  list(FILTER runtime_sources EXCLUDE REGEX "/preload/[^/]*$|/interpose\\.S$")
  add_runtime(xgraph_injected ${injected_sources} ${runtime_sources}
    lib/runtime/preload/connection.c lib/runtime/preload/orders.c)
  target_compile_definitions(xgraph_injected PRIVATE XG_INJECTED)
  target_link_options(xgraph_injected PRIVATE LINKER:--entry=xg_injected_entry
    LINKER:-z,noseparate-code LINKER:-z,norelro)
  set_target_properties(xgraph_injected PROPERTIES OUTPUT_NAME xgraph-injected PREFIX "")
  add_dependencies(xgraph_runtime xgraph_injected)
endif()
