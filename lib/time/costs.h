#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ops/cost.h"
#include "time/groups.h"

namespace etinspect {

/// The MACs and bytes of a profile's events, from the program or else the ETRecord. Dynamic sizes count as
/// they were run if a recording.json states the inputs' shapes, and else at their bounds. The figures are
/// worked out when first asked for, from any thread.
class Costs {
 public:
  explicit Costs(const Profile& profile) : profile_(profile) {}

  /// The row's cost per run. Only a kernel, a backend's innermost event and a delegate call without children
  /// have one. Each node is counted at one event only, so the costs can be summed.
  [[nodiscard]] Cost of(const Row& row) const;
  /// The cost of `sum` per inference; unknown if that of any kernel in it is.
  [[nodiscard]] Cost of(const TimeSum& sum, const Group& group) const;

 private:
  const Profile& profile_;
  mutable std::once_flag is_ready_;
  mutable std::unordered_map<const Row*, Cost> costs_;
};

struct Rates {
  std::optional<double> macs_per_second;
  std::optional<double> bytes_per_second;
};

/// MACs and bytes per second, if `cost` takes `usual` ticks. Both are null if the cost is only an upper
/// bound, if ticks cannot be converted to time, or if `usual` is below the clock's resolution, which is
/// estimated from the `logged` times.
Rates rates_of(const Cost& cost, double usual, std::span<const Ticks> logged, const TrackMeasure& measure,
               const Timebase& timebase);

}  // namespace etinspect
