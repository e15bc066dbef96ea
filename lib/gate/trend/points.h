// Reduces a recording, or a pair of them, to a point of a trend.
#pragma once

#include <span>
#include <string>

#include "link/profile.h"
#include "model/history.h"

namespace etinspect {

TrendPoint point_of_recording(std::string label, const Profile& profile);
/// With `exact`, the two builds' dumps may be equal.
TrendPoint point_of_pair(std::string label, const Profile& base, const Profile& changed, bool exact);

/// Treats single recordings as a sweep if each has a different number of threads, or each a different input
/// size. Sets `sweep` on them, unless their recording.json files all gave it, and sorts them by its value.
void recognize_sweep(std::span<TrendPoint> points);

/// What a remark means for a gate whose total change rests on its point.
GateEffect effect_of(const PointRemark& remark);

}  // namespace etinspect
