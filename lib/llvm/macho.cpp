#include "llvm/macho.h"

#include <llvm/Object/ObjectFile.h>
#include <llvm/XRay/InstrumentationMap.h>

#include <cstring>
#include <unordered_map>

using llvm::object::ObjectFile;

static char *reason_of(llvm::Error error) {
  return strdup(llvm::toString(std::move(error)).c_str());
}

template <typename T> static T value_or(llvm::Expected<T> value, T otherwise) {
  if (value)
    return *value;
  llvm::consumeError(value.takeError());
  return otherwise;
}

static bool has_map(const ObjectFile &file) {
  return llvm::any_of(file.sections(), [](const llvm::object::SectionRef &section) {
    return value_or(section.getName(), {}) == "xray_instr_map";
  });
}

static std::unordered_map<uint64_t, std::string> function_symbols(const ObjectFile &file) {
  using llvm::object::SymbolRef;
  std::unordered_map<uint64_t, std::string> symbols;
  for (const SymbolRef &symbol : file.symbols()) {
    llvm::StringRef name = value_or(symbol.getName(), {});
    // Mach-O puts an underscore before every name that came from the source.
    if (value_or(symbol.getType(), SymbolRef::ST_Unknown) == SymbolRef::ST_Function &&
        name.consume_front("_"))
      symbols[value_or(symbol.getAddress(), uint64_t{0})] = name.str();
  }
  return symbols;
}

char *xg_llvm_macho_sleds(const char *path, xg_llvm_sled_visitor *visit, void *context) {
  auto file = ObjectFile::createObjectFile(path);
  if (!file)
    return reason_of(file.takeError());
  if (!has_map(*file->getBinary()))
    return nullptr;
  auto map = llvm::xray::loadInstrumentationMap(path);
  if (!map)
    return reason_of(map.takeError());

  auto symbols = function_symbols(*file->getBinary());
  for (const llvm::xray::SledEntry &entry : map->sleds()) {
    auto symbol = symbols.find(entry.Function);
    xg_llvm_sled sled = {entry.Address,
                         entry.Function,
                         static_cast<uint8_t>(entry.Kind),
                         entry.Version,
                         entry.AlwaysInstrument,
                         symbol == symbols.end() ? nullptr : symbol->second.c_str()};
    if (!visit(context, &sled))
      break;
  }
  return nullptr;
}
