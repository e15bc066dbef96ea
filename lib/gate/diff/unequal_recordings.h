// Checks that two recordings were made alike and independently, so that a difference is the build's.
#pragma once

#include "link/profile.h"

namespace etinspect {

/// Adds a diagnostic for each difference in how the builds were recorded that can bias their times.
void diagnose_unequal_recordings(const Profile& base, const Profile& changed, Diagnostics& diagnostics);

/// Fails if the two builds share runs. Deterministic runs can give equal files, so with `exact` only a file
/// that is named for both builds counts.
void require_two_recordings(const Profile& base, const Profile& changed, bool exact);

/// Warns if two dumps of one build have the same bytes, since they would count as independent samples.
void warn_of_copies(const Profile& side, Diagnostics& diagnostics);

}  // namespace etinspect
