#pragma once

// What the reports of all gates say alike.

#include "gate/gate.h"
#include "report/report.h"

namespace etinspect {

/// The field `pass`, which is null for a gate that could not decide.
inline Json passed_json(Outcome outcome) {
  return outcome == Outcome::kUndecided ? Json() : Json(outcome == Outcome::kPassed);
}

inline void add_failed_run(const Warnings& warnings, std::vector<TestCase>& tests) {
  if (const Warning* failed = warnings.find(warning::kIncompleteRun))
    tests.push_back({"every run completes", TestCase::Result::kFailed, failed->message});
}

}  // namespace etinspect
