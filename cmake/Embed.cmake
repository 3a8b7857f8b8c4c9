# Run as a script: writes OUTPUT, a C file that defines xg_embedded_file for the files in INPUTS.
set(arrays "")
set(lookups "")
foreach(path IN LISTS INPUTS)
  get_filename_component(name "${path}" NAME)
  string(MAKE_C_IDENTIFIER "file_${name}" identifier)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${identifier}[] = {${bytes}0};\n")
  string(APPEND lookups
    "  if (strcmp(name, \"${name}\") == 0)\n    return (const char *)${identifier};\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"support/embedded.h\"\n#include <string.h>\n${arrays}"
  "const char *xg_embedded_file(const char *name) {\n  (void)name;\n${lookups}  return NULL;\n}\n")
