#pragma once

#include "gate/budget/attribution.h"
#include "model/budget.h"

namespace etinspect {

/// The module, op or backend that `rule` is about.
Subject subject_of(const Rule& rule);

/// Fails if the rule names an unknown module, op or backend, so that a misspelt name cannot pass.
void require_known_subject(const Profile& profile, const Rule& rule);

}  // namespace etinspect
