#pragma once

#include <optional>
#include <span>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

/// Cuts the inferences of one dump into requests, and counts their tokens. The requests are those of the
/// recording, unless the phases came from elsewhere; then each prompt starts one. There are none without
/// either. Each run gets the number of its request. `given_chunks` is from --tokens.
std::vector<ServedRequest> cut_into_requests(std::span<LabelledRun> runs, const Dump& dump,
                                             std::optional<PhaseSource> source,
                                             std::span<const std::size_t> given_chunks);

/// Tells each call where it is among the profile's runs, if it is there and complete.
void mark_selected_calls(Profile& profile);

}  // namespace etinspect
