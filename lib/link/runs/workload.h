// What a profile's dumps were asked to do, and under which conditions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"
#include "model/workload.h"

namespace etinspect {

/// Null if no dump has a recording.json. Where folders were pooled, a condition is set only if none
/// contradicts it.
std::optional<Conditions> conditions_of(const Timings& timings);

/// The inputs' shapes in `runs`, each once and in order. Empty unless a recording states them for every run.
std::vector<InputShapes> distinct_shapes(const std::vector<SelectedRun>& runs);
/// Null unless all the runs had the same.
std::optional<InputShapes> common_shapes(const std::vector<SelectedRun>& runs);

/// Of the selected inferences.
Workload workload_of(const Profile& profile);

/// How the folders whose dumps were pooled into one profile differ. Each description is a whole sentence.
std::vector<WorkloadDifference> differences_in_pool(const Profile& profile);

/// Adds that the phases are a guess, and how pooled recordings differ from each other.
void diagnose_recordings(Profile& profile);

/// Where phases were guessed, two builds did the same work only if the guesses agree on the numbers of
/// prompts, prefill calls and steps. Says how they disagree, or returns null.
std::optional<std::string> disagreement_of_guesses(const Profile& base, const Profile& changed);

}  // namespace etinspect
