#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/slice.h"
#include "link/recording.h"
#include "link/steps.h"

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

/// `steps` has an entry for each layout.
std::vector<LabelledRun> select_runs(const Profile& profile, const std::vector<Steps>& steps,
                                     const RunSelection& selection, Warnings& warnings);

/// Totals each row over the block's runs. Children that outlast their parent leave the sum, with a warning.
void settle_times(Block& block, Warnings& warnings);

}  // namespace etinspect
