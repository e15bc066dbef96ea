#pragma once

#include <vector>

#include "time/series.h"
#include "time/work.h"

namespace etinspect {

/// Kernels and layers that were measured on one clock, so that their amounts add up to one total. Tables,
/// roll-ups, diffs, budgets, advice and pictures take a track, and get units and titles from its `measure`.
struct Track {
  TrackMeasure measure;
  /// In execution order. A counter has only its total.
  std::vector<Work> work;
  /// The track's total in each run; for the runtime's ticks, the latency. A counter has one total for each
  /// dump.
  Series total;

  /// All the work as one sum, over `inferences` runs.
  [[nodiscard]] TimeSum all_work(std::size_t inferences) const;
};

/// A track for each counter that a console log printed, per inference, in the order of their names.
std::vector<Track> counter_tracks(const Timings& timings);

}  // namespace etinspect
