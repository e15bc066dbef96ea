#pragma once

#include <optional>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// One occurrence of an event during the loading of a method.
struct LoadEvent {
  const Row* row = nullptr;
  std::size_t depth = 0;
  /// Which occurrence of its event it is. A backend logs the same events for each partition.
  std::size_t occurrence = 0;
  double ticks = 0;
  /// Its ticks outside its children. Null for an event that overlaps others or is on a backend's clock.
  std::optional<double> self;
  std::string_view metadata;
};

struct Load {
  SelectedRun run;
  /// Parents before children, in the order in which they ran.
  std::vector<LoadEvent> events;
};

/// Each load with its events, from the recording's cold/ folder if that has any loads, and else from `timed`.
std::vector<Load> analyze_loads(const Profile& timed);

/// The ticks of each process's first inference of the group's method and phase, from the recording's cold/
/// folder. Empty without one.
std::vector<double> cold_inference_times(const Profile& profile, const Group& group);

/// For each occurrence in a run, the occurrence that it lies in. `rows` gives each one's row in `block`.
std::vector<std::optional<std::size_t>> enclosing_occurrences(const Block& block,
                                                              const std::vector<std::size_t>& rows);

}  // namespace etinspect
