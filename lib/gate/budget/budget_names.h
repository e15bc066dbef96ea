#pragma once

#include "gate/budget/attribution.h"
#include "model/budget.h"

namespace etinspect {

/// Of a rule about a module, an op or a backend.
Subject subject_of(const Rule& rule);

/// A typo never passes: fails if the rule is about a module, an op or a backend that is not known.
void require_known_subject(const Profile& profile, const Rule& rule);

}  // namespace etinspect
