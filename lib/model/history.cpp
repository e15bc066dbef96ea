#include "model/history.h"

#include <unordered_map>

namespace etinspect {

std::vector<PartTime> merged_modules(const std::vector<PartTime>& modules, const ModuleDetail& detail) {
  std::vector<PartTime> merged;
  std::unordered_map<std::string, std::size_t> positions;
  for (const PartTime& module : modules) {
    // Time that is in no module has a key in parentheses.
    const std::string key = module.key.starts_with('(') ? module.key : shortened_module(module.key, detail);
    const auto [entry, is_new] = positions.try_emplace(key, merged.size());
    if (is_new) merged.emplace_back().key = key;
    merged[entry->second].time += module.time;
    merged[entry->second].base += module.base;
  }
  return merged;
}

}  // namespace etinspect
