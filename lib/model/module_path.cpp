#include "model/module_path.h"

#include <vector>

#include "base/text.h"

namespace etinspect {

std::string shortened_module(std::string_view module, const ModuleDetail& detail) {
  if (!detail.depth && !detail.fold) return std::string(module);
  std::vector<std::string> names;
  for (const std::string_view name : split(module, '.')) {
    if (names.size() == detail.depth) break;
    names.emplace_back(detail.fold && all_digits(name) ? "*" : name);
  }
  return join(names, ".");
}

}  // namespace etinspect
