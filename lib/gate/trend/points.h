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

/// Recordings in one folder are a sweep if each has another number of threads, or another size of input, and
/// they differ in nothing else. This gives them their values where their recording.json files do not, and
/// orders them.
void recognize_sweep(std::span<TrendPoint> points);

/// What a remark means for a gate whose total change rests on its point.
GateEffect effect_of(const PointRemark& remark);

}  // namespace etinspect
