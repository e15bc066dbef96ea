#pragma once

#include <optional>

namespace etinspect {

/// What a gate found. The values are the program's exit statuses.
enum class Outcome { kPassed = 0, kFailed = 1, kUndecided = 3 };

inline Outcome worse_of(Outcome a, Outcome b) {
  if (a == Outcome::kFailed || b == Outcome::kFailed) return Outcome::kFailed;
  return a == Outcome::kPassed ? b : a;
}

/// Null for a gate that could not decide.
inline std::optional<bool> has_passed(Outcome outcome) {
  return outcome == Outcome::kUndecided ? std::nullopt : std::optional(outcome == Outcome::kPassed);
}

}  // namespace etinspect
