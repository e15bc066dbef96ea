#include "program/memory.h"

#include <algorithm>

namespace etinspect {

std::vector<AllocatorUse> analyze_memory(const Profile& profile) {
  std::vector<AllocatorUse> uses;
  std::map<std::string_view, std::size_t> positions;
  profile.revisit(profile.runs, [&](std::size_t /*index*/, const RunLog& log) {
    std::map<std::size_t, std::uint64_t> in_this_run;
    for (const Allocation& allocation : log.allocations) {
      const auto [entry, is_new] = positions.try_emplace(allocation.allocator, uses.size());
      if (is_new) uses.push_back({std::string(allocation.allocator)});
      AllocatorUse& use = uses[entry->second];
      ++use.allocations;
      use.bytes += allocation.bytes;
      use.largest = std::max(use.largest, allocation.bytes);
      in_this_run[entry->second] += allocation.bytes;
    }
    for (const auto& [position, bytes] : in_this_run) {
      ++uses[position].runs;
      uses[position].most_in_a_run = std::max(uses[position].most_in_a_run, bytes);
    }
  });
  return uses;
}

}  // namespace etinspect
