#pragma once

#include <optional>

#include "gate/budget/budget_check.h"
#include "time/groups.h"

namespace etinspect {

/// The rule's mean or percentile.
double statistic(const Rule& rule, const std::vector<double>& values);

/// Judges a rule about a module, an op or a backend, whose times are to be in `unit`. `has_run` is set if any
/// work may be the subject's.
RuleResult check_share(const Rule& rule, const Profile& profile, const Group& group, Unit unit,
                       bool& has_run);

}  // namespace etinspect
