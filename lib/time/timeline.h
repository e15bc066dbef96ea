#pragma once

#include <functional>
#include <span>
#include <vector>

#include "link/profile.h"

namespace etinspect {

/// One occurrence, placed on its dump's time axis, in the runtime's ticks.
struct PlacedSpan {
  /// An index into the block's rows.
  std::size_t row = 0;
  double start = 0;
  double ticks = 0;
  /// The duration as logged. It differs from `ticks` for an event on a backend's clock.
  Ticks logged = 0;
  std::string_view metadata;
  /// True if `logged` cannot be converted to the runtime's ticks, as with NPU cycles. The span is then scaled
  /// to fit its delegate call.
  bool is_scaled = false;
};

/// Visits `runs` in order, each with its spans, parents before children. Time starts at 0 in each dump, and
/// 32-bit counters are unwrapped. Events on a backend's own clock start where their delegate call does.
void walk_timeline(const Profile& profile, const std::vector<SelectedRun>& runs,
                   const std::function<void(const SelectedRun&, std::span<const PlacedSpan>)>& visit);

}  // namespace etinspect
