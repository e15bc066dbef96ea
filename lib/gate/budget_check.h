#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/gate.h"
#include "model/budget.h"

namespace etinspect {

/// One rule, for one method and phase.
struct Finding {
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
  std::vector<Finding> findings;
  Warnings warnings;

  [[nodiscard]] Outcome outcome() const;
};

/// Fails on a rule that names something unknown, or a unit that the dump cannot give.
BudgetCheck check_budget(const Profile& profile, const Budget& budget, Unit unit);

/// A budget that the recording meets with `headroom`, a fraction, to spare.
Budget propose_budget(const Profile& profile, double headroom);

}  // namespace etinspect
