#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/objections.h"
#include "gate/gate.h"
#include "model/budget.h"
#include "model/program.h"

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
  /// The upper bound of `actual`, including time that could not be attributed; null if there is no such time.
  std::optional<double> at_most;
  /// Such as "GPU", if a backend's own clock measured it. A share is then of all the layers on that clock.
  std::optional<std::string> own_clock;

  /// Whether `value` is within the limit.
  [[nodiscard]] bool admits(double value) const;
  /// A copy with `value` as its `actual`, and with `passed` set.
  [[nodiscard]] RuleResult judged(double value) const;
};

struct BudgetCheck {
  std::vector<RuleResult> results;
  Diagnostics diagnostics;
  Objections objections;

  [[nodiscard]] Outcome outcome() const;
};

/// Checks each rule of `budget`. `profile` or `program` may be null. Fails on a rule that needs the missing
/// one, that names something unknown, or that is in a unit that the dump cannot give.
BudgetCheck check_budget(const Profile* profile, const Program* program, const Budget& budget,
                         std::optional<Unit> unit);

}  // namespace etinspect
