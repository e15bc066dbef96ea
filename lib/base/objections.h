// The one rule of every gate: it passes only if what it measured passed, and no diagnostic stands against it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/outcome.h"

namespace etinspect {

/// The messages of the diagnostics that stand against one gate, by their effect.
struct Objections {
  std::optional<std::string> unusable;
  std::optional<std::string> failed;
  /// The reasons why the gate is undecided: the first message of each diagnostic code. Reports list them in
  /// the field `doubts`.
  std::vector<std::string> undecided;

  /// Throws if `unusable` is set, which ends the program with status 2.
  void refuse_if_unusable() const;
  /// The gate's final outcome, given the outcome of its measurements. An objection turns a pass into
  /// undecided or failed, but never hides a failure: a measured regression still fails the gate.
  [[nodiscard]] Outcome applied_to(Outcome measured) const;
};

Objections objections_to(const Diagnostics& diagnostics, GateBasis basis);

}  // namespace etinspect
