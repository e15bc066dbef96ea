#pragma once

#include "model/budget.h"
#include "profile/rollup.h"

namespace etinspect {

/// What a rule about a module, an op or a backend sums by.
inline By key_for(Measure measure) {
  return measure == Measure::kModule ? By::kModule : measure == Measure::kOp ? By::kOp : By::kBackend;
}

/// A typo never passes: fails if the rule is about a module, an op or a backend that is not known.
void require_known_subject(const Profile& profile, const Rule& rule);

}  // namespace etinspect
