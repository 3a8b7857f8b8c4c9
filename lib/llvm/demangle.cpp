#include "llvm/demangle.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory_resource>
#include <unordered_map>

namespace {

namespace itanium = llvm::itanium_demangle;

/* The demangler recurses on a symbol's nesting, which only its length bounds. */
constexpr size_t longest_symbol = 8192;
constexpr double most_printed_nodes = 1 << 20;

/* Back references let a short symbol stand for gigabytes of text. As the allocator of LLVM's
 * parser, this sees every node being made, and counts the nodes that printing it would visit. */
class WeighingAllocator {
public:
  void reset() {}

  void *allocateNodeArray(size_t count) {
    return memory.allocate(count * sizeof(itanium::Node *));
  }

  template <typename T, typename... Arguments> T *makeNode(Arguments &&...arguments) {
    double weight = (1 + ... + weigh(arguments));
    if constexpr (std::is_same_v<T, itanium::ParameterPack>)
      largest_pack = std::max(largest_pack, (arguments.size() + ...));
    if constexpr (std::is_same_v<T, itanium::ParameterPackExpansion>)
      weight *= static_cast<double>(largest_pack);
    T *node = new (memory.allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
    weights[node] = weight;
    return node;
  }

  template <typename T> double weigh(const T &argument) {
    double weight = 0;
    if constexpr (std::is_convertible_v<T, const itanium::Node *>)
      weight = weights[argument];
    else if constexpr (std::is_same_v<T, itanium::NodeArray>)
      for (const itanium::Node *node : argument)
        weight += weights[node];
    return weight;
  }

private:
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<const itanium::Node *, double> weights{&memory};
  size_t largest_pack = 1;
};

bool is_mangled(const char *symbol, char scheme) {
  return symbol[0] == '_' && symbol[1] == scheme && strlen(symbol) <= longest_symbol;
}

bool is_printable_itanium(const char *symbol) {
  if (!is_mangled(symbol, 'Z'))
    return false;
  itanium::ManglingParser<WeighingAllocator> parser(symbol, symbol + strlen(symbol));
  const itanium::Node *root = parser.parse();
  return root && parser.ASTAllocator.weigh(root) <= most_printed_nodes;
}

} // namespace

char *xg_llvm_demangle(const char *symbol) {
  if (!is_mangled(symbol, 'R') && !is_printable_itanium(symbol))
    return nullptr;
  std::string name = llvm::demangle(symbol);
  return name == symbol ? nullptr : strdup(name.c_str());
}

char *xg_llvm_signature(const char *symbol) {
  llvm::ItaniumPartialDemangler parts;
  if (!is_printable_itanium(symbol) || parts.partialDemangle(symbol) || !parts.isFunction())
    return nullptr;
  char *name = parts.getFunctionName(nullptr, nullptr);
  char *parameters = parts.getFunctionParameters(nullptr, nullptr);
  std::string signature = std::string(name) + parameters;
  free(name);
  free(parameters);
  return strdup(signature.c_str());
}
