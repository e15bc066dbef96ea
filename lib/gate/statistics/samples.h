#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// One piece of work on one side of a diff, with a figure for each dump.
struct LayerSamples {
  /// Its fastest time. Both are empty on a side that lacks the work.
  std::vector<double> fastest;
  /// The median of its share of a run. Empty too for work that is too small to matter.
  std::vector<double> shares;

  /// Its fastest time in any dump; 0 on a side that lacks it.
  [[nodiscard]] double floor() const { return fastest.empty() ? 0 : std::ranges::min(fastest); }
};

struct LayerPair {
  std::string key;
  LayerSamples base;
  LayerSamples changed;
};

/// A floor falls with more runs, so both sides look at this many dumps, and this many runs in each.
struct Extent {
  std::size_t dumps = 0;
  std::size_t runs = 0;
};

Extent common_extent(const Series& base, const Series& changed);

/// `times` is that of one piece of `group`'s work.
LayerSamples sample_layer(const Group& group, const Series& times, const Scale& scale, Extent extent);

}  // namespace etinspect
