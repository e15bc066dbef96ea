#include "base/objections.h"

#include <fmt/format.h>
#include <set>

#include "base/error.h"

namespace etinspect {

void Objections::refuse_if_unusable() const {
  if (unusable) fail("a gate cannot use this: {}", *unusable);
}

Outcome Objections::applied_to(Outcome measured) const {
  if (failed) return Outcome::kFailed;
  return unusable || !undecided.empty() ? worse_of(measured, Outcome::kUndecided) : measured;
}

Objections objections_to(const Diagnostics& diagnostics, GateBasis basis) {
  Objections objections;
  std::set<const DiagnosticKind*> seen;
  for (const auto& [kind, message] : diagnostics.all()) {
    if ((kind->on_gate.undermines & basis) == 0 || !seen.insert(kind).second) continue;
    const GateEffect effect = kind->on_gate.effect;
    if (effect == GateEffect::kUndecided) objections.undecided.push_back(message);
    if (effect == GateEffect::kFailed && !objections.failed) objections.failed = message;
    if (effect == GateEffect::kUnusable && !objections.unusable)
      objections.unusable = fmt::format("{} [{}]", message, kind->code);
  }
  return objections;
}

}  // namespace etinspect
