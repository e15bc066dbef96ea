#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/slice.h"
#include "link/calls.h"
#include "link/profile.h"

namespace etinspect {

struct LabelledSlice {
  std::string label;
  Slice slice;
};

/// Slices count each dump's inferences.
struct RunSelection {
  Slice runs;
  std::vector<LabelledSlice> methods;
  std::vector<LabelledSlice> phases;
};

/// A run that counts, and what the user called it.
struct LabelledRun {
  const Run* run = nullptr;
  BlockKind kind = BlockKind::kOther;
  std::size_t number = 0;
  std::optional<std::string> method;
  std::optional<std::string> phase;
};

/// `calls` has an entry for each layout.
std::vector<LabelledRun> select_runs(const Timings& timings, const std::vector<Calls>& calls,
                                     const RunSelection& selection, Health& health);

}  // namespace etinspect
