cmake_minimum_required(VERSION 3.25)
project(xgraph VERSION 2.0.0 LANGUAGES C CXX
        DESCRIPTION "Call-graph latency analyzer for compiled programs")

option(XGRAPH_WERROR "Treat warnings as errors" OFF)
option(XGRAPH_TESTS "Build the unit tests" OFF)
option(XGRAPH_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(XGRAPH_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -ffunction-sections
  "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>" "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>"
  "$<$<BOOL:${XGRAPH_WERROR}>:-Werror>")
if(XGRAPH_SANITIZE)
  add_compile_options(-fsanitize=${XGRAPH_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${XGRAPH_SANITIZE})
endif()
if(XGRAPH_SANITIZE MATCHES address)
  add_compile_definitions(XG_CHECKS_LEAKS)
endif()

include(cmake/Runtime.cmake)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
file(GLOB embedded CONFIGURE_DEPENDS data/* lib/write/report/page/*.html lib/write/report/page/*.css
     lib/write/report/page/*.js)
add_custom_command(OUTPUT "${generated}/embedded.c" DEPENDS ${embedded} cmake/Embed.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${embedded}" "-DOUTPUT=${generated}/embedded.c"
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS lib/*.c lib/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^${PROJECT_SOURCE_DIR}/lib/(api|runtime)/")
list(APPEND library_sources lib/runtime/seccomp.c) # both halves judge filters
file(GLOB schemas CONFIGURE_DEPENDS lib/write/stacks/*.proto)
foreach(schema IN LISTS schemas)
  get_filename_component(name "${schema}" NAME_WE)
  add_custom_command(OUTPUT "${generated}/${name}.pb-c.c" "${generated}/${name}.pb-c.h"
    DEPENDS "${schema}" VERBATIM
    COMMAND "${PROTOC_C}" "--c_out=${generated}" "-I${PROJECT_SOURCE_DIR}/lib/write/stacks" "${schema}")
  list(APPEND library_sources "${generated}/${name}.pb-c.c")
endforeach()

add_library(xgraph_core STATIC ${library_sources} "${generated}/embedded.c")
target_include_directories(xgraph_core PUBLIC include lib)
target_include_directories(xgraph_core SYSTEM PRIVATE "${generated}")
target_compile_definitions(xgraph_core PUBLIC
  XG_VERSION="${PROJECT_VERSION}"
  XG_RUNTIME_FROM_TOOL="${runtime_from_tool}")
target_link_libraries(xgraph_core PUBLIC xgraph_dependencies)

# Packing scalar stores into vectors only delays the loads that follow them in the hot loop.
set_source_files_properties(lib/replay/match/fast_path.c lib/record/collect/fast_path.c
  PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

add_library(libxgraph SHARED lib/api/api.c)
target_link_libraries(libxgraph PRIVATE xgraph_core)
target_link_options(libxgraph PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/api/xgraph.map")
# The library only grows, so its soname stays when the release's number changes.
set_target_properties(libxgraph PROPERTIES OUTPUT_NAME xgraph EXPORT_NAME xgraph
  VERSION 1.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} SOVERSION 1)

file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS tools/xgraph/*.c)
list(FILTER tool_sources EXCLUDE REGEX "/main\\.c$")
add_library(xgraph_tool OBJECT ${tool_sources})
target_link_libraries(xgraph_tool PUBLIC xgraph_core)
target_include_directories(xgraph_tool PRIVATE tools/xgraph)
add_executable(xgraph tools/xgraph/main.c)
target_link_libraries(xgraph PRIVATE xgraph_tool)
target_compile_definitions(xgraph PRIVATE XG_LLVM_VERSION="${LLVM_VERSION}")
add_dependencies(xgraph xgraph_runtime)

include(cmake/Manual.cmake OPTIONAL)
include(cmake/Package.cmake)
add_subdirectory(test)
