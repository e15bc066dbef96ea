#pragma once

#include <optional>
#include <vector>

#include "time/groups.h"

namespace etinspect {

/// The first inference of each process, against the others. In ticks.
struct FirstRun {
  /// The first inference's latency; with several dumps, the median of their first inferences.
  double latency = 0;
  /// The median of all the group's inferences.
  double typical = 0;
  /// True if leaving the first runs out would move the mean noticeably.
  bool skews_mean = false;
};

/// Null if the selection left the group's first runs out.
std::optional<FirstRun> first_run(const Profile& profile, const Group& group);

/// What a user's first inference costs. A recording's timed dumps start after the warm-up, so this is from
/// its cold/ folder if it has one.
std::optional<FirstRun> cold_start_of(const Profile& profile, const Group& group);

/// Marks the latencies beyond 3 interquartile ranges from the quartiles.
std::vector<bool> find_outliers(const std::vector<double>& latencies);

/// Latency with two levels, as when one method serves both prefill and decode.
struct TwoLevels {
  double slow = 0;
  double fast = 0;
  /// N, if the slow runs are the first N inferences of each dump.
  std::optional<std::size_t> leading_slow_runs;
};
std::optional<TwoLevels> find_two_levels(const Group& group);

}  // namespace etinspect
