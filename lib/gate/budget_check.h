#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/gate.h"
#include "model/budget.h"

namespace etinspect {

/// One rule, for one method and phase.
struct RuleResult {
  const Rule* rule = nullptr;
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// Null for a share of the latency.
  std::optional<Unit> unit;
  double limit = 0;
  /// Both are null when it could not be measured; `reason` then says why.
  std::optional<double> actual;
  std::optional<bool> passed;
  std::string reason;
};

struct BudgetCheck {
  std::vector<RuleResult> results;
  Warnings warnings;
  std::optional<std::string> failed_run;

  [[nodiscard]] Outcome outcome() const;
};

/// Fails on a rule that names something unknown, or a unit that the dump cannot give.
BudgetCheck check_budget(const Profile& profile, const Budget& budget, Unit unit);

}  // namespace etinspect
