// What a profile's dumps were asked to do, and under which conditions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"
#include "model/workload.h"

namespace etinspect {

/// The ExecuTorch version, machine and thread count; null if no dump has a recording.json. If several folders
/// were pooled, a field is set only if they do not disagree on it.
std::optional<Conditions> conditions_of(const Timings& timings);

/// The inputs' shapes in `runs`, each once and in order. Empty unless a recording states them for every run.
std::vector<InputShapes> distinct_shapes(const std::vector<SelectedRun>& runs);
/// The inputs' shapes, if all the runs had the same; else null.
std::optional<InputShapes> common_shapes(const std::vector<SelectedRun>& runs);

/// The conditions, and the mix of input shapes and token counts, of the selected inferences.
Workload workload_of(const Profile& profile);

/// How the folders whose dumps were pooled into one profile differ. Each description is a whole sentence.
std::vector<WorkloadDifference> differences_in_pool(const Profile& profile);

/// Warns if the phases are a guess, and if pooled recordings differ from each other.
void diagnose_recordings(Profile& profile);

/// Where phases were guessed, two builds are comparable only if the guesses agree on the numbers of prompts,
/// prefill calls and decode steps. Says how they disagree, or returns null.
std::optional<std::string> disagreement_of_guesses(const Profile& base, const Profile& changed);

}  // namespace etinspect
