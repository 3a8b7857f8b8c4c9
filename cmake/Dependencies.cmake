# Defines the target xgraph_dependencies. scripts/install-packages names the Debian packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.74 libarchive libelf libdw libgvc yaml-0.1 yajl expat libprotobuf-c zlib
  libpcre2-8 libzstd liblzma tinfo) # tinfo for LLVM's archives
find_library(CSV_LIBRARY csv REQUIRED)
find_library(XLSX_LIBRARY xlsxwriter REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)

# Debian installs llvm-config without the headers, so having the program is not enough.
function(has_xray_headers result candidate)
  execute_process(COMMAND "${candidate}" --includedir OUTPUT_VARIABLE folder
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS "${folder}/llvm/XRay/Trace.h")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config-19 llvm-config-14 llvm-config
             VALIDATOR has_xray_headers REQUIRED DOC "llvm-config of the LLVM to link")

function(ask_llvm_config variable)
  execute_process(COMMAND "${LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_llvm_config(LLVM_VERSION --version)
ask_llvm_config(LLVM_INCLUDE_DIR --includedir)
# The archives, because loading libLLVM.so would take longer than a small trace does.
ask_llvm_config(LLVM_ARCHIVES --link-static --libfiles xray demangle)

add_library(xgraph_dependencies INTERFACE)
string(REGEX MATCH "^[0-9]+" graphviz_major "${PACKAGES_libgvc_VERSION}")
target_compile_definitions(xgraph_dependencies INTERFACE "XG_GRAPHVIZ_MAJOR=${graphviz_major}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74)
target_include_directories(xgraph_dependencies SYSTEM INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${LLVM_INCLUDE_DIR}>")
# libxlsxwriter and its libcrypto look up thousands of symbols at every start, in this order.
target_link_libraries(xgraph_dependencies INTERFACE
  ${LLVM_ARCHIVES} ${XLSX_LIBRARY} PkgConfig::PACKAGES ${CSV_LIBRARY} ${ZYDIS_LIBRARY}
  Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(xgraph_dependencies INTERFACE LINKER:--gc-sections LINKER:--as-needed)
