#pragma once

#include <string>
#include <vector>

#include "link/profile.h"

namespace etinspect {

/// Reasons why a gate did not measure what it was asked about. With any, it may fail but never passes.
using Doubts = std::vector<std::string>;

/// What a gate relies on.
struct Reliance {
  /// The runtime's times, as against a log's counters.
  bool times = true;
  /// That every method and phase that ran is looked at.
  bool all_methods = true;
  /// The same for the phases that were worked out. `--runs 1:` is an old way to look at decode alone.
  bool all_phases = true;
};

Doubts doubts_about(const Profile& profile, Reliance reliance);

/// Adds what makes the times of two sides unlike for another reason than the change.
void add_doubts_between(const Profile& base, const Profile& changed, Doubts& doubts);

/// Fails if the two sides share runs. Deterministic runs can give equal files, so with `exact` only a file
/// that is named on both sides counts.
void require_two_recordings(const Profile& base, const Profile& changed, bool exact);

/// Copies of a dump would count as independent samples.
void warn_of_copies(const Profile& side, Warnings& warnings);

}  // namespace etinspect
