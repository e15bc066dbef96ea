#pragma once

#include "gate/trend/trend.h"

namespace etinspect {

/// Sets the series' verdict from its last row's total change, by the rules of a diff.
void judge_drift(TrendSeries& series, const TrendOptions& options);

}  // namespace etinspect
