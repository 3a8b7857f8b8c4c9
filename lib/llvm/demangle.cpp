#include "llvm/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <cstring>

/* The demangler recurses on the symbol's nesting, which only its length bounds. */
static constexpr size_t longest_symbol = 8192;

static bool is_mangled(const char *symbol, char scheme) {
  return symbol[0] == '_' && symbol[1] == scheme && strlen(symbol) <= longest_symbol;
}

char *xg_llvm_demangle(const char *symbol) {
  if (!is_mangled(symbol, 'Z') && !is_mangled(symbol, 'R'))
    return nullptr;
  std::string name = llvm::demangle(symbol);
  return name == symbol ? nullptr : strdup(name.c_str());
}

char *xg_llvm_signature(const char *symbol) {
  llvm::ItaniumPartialDemangler parts;
  if (!is_mangled(symbol, 'Z') || parts.partialDemangle(symbol) || !parts.isFunction())
    return nullptr;
  char *name = parts.getFunctionName(nullptr, nullptr);
  char *parameters = parts.getFunctionParameters(nullptr, nullptr);
  std::string signature = std::string(name) + parameters;
  free(name);
  free(parameters);
  return strdup(signature.c_str());
}
