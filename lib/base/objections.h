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
  /// The first of each kind. Reports list them as `doubts`.
  std::vector<std::string> undecided;

  /// Throws, which ends the program with status 2.
  void refuse_if_unusable() const;
  /// A regression that was measured still fails the gate, even if something else was not measured.
  [[nodiscard]] Outcome applied_to(Outcome measured) const;
};

Objections objections_to(const Diagnostics& diagnostics, GateBasis basis);

}  // namespace etinspect
