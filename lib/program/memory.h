#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "link/profile.h"
#include "load/log/byte_counts.h"
#include "program/described_program.h"
#include "program/memory_plan.h"

namespace etinspect {

struct AllocatorUse {
  std::string name;
  std::uint64_t allocations = 0;
  std::uint64_t bytes = 0;
  std::uint64_t largest = 0;
  /// How many runs allocated from it, and the most that one of them took.
  std::uint64_t runs = 0;
  std::uint64_t most_in_a_run = 0;
};

/// All that the given files say about memory. Any part may be empty.
struct MemoryUse {
  /// Null without a dump.
  std::optional<std::vector<AllocatorUse>> allocators;
  ByteCounts counters;
  DescribedProgram program;
  std::vector<MemoryPlan> plans;
  Diagnostics diagnostics;
};

/// Sums each allocator's allocations over the selected runs, in order of first use. No frees are
/// logged, so there is no peak.
std::vector<AllocatorUse> analyze_memory(const Profile& profile);

}  // namespace etinspect
