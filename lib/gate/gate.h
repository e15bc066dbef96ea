#pragma once

#include "link/profile.h"

namespace etinspect {

/// The values are the program's exit statuses.
enum class Outcome { kPassed = 0, kFailed = 1, kUndecided = 3 };

inline Outcome worse_of(Outcome a, Outcome b) {
  if (a == Outcome::kFailed || b == Outcome::kFailed) return Outcome::kFailed;
  return a == Outcome::kPassed ? b : a;
}

/// A gate never passes on what it could not measure: fails on a mismatched record and, if `needs_clock`,
/// on a clock that stands still.
void require_measurable(const Profile& profile, bool needs_clock);

/// Fails if a counter of cycles is 0 in any dump, where it would pull the others down.
void require_running_counter(const Timings& timings, const std::string& name);

/// Adds the reasons why the recording's times may mislead a gate.
void warn_about_times(const Profile& profile, Warnings& warnings);

inline bool has_failed_run(const Warnings& warnings) {
  return warnings.find(warning::kIncompleteRun) != nullptr;
}

bool logged_intermediates(const Profile& profile);

}  // namespace etinspect
