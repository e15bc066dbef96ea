#pragma once

#include <optional>
#include <span>
#include <vector>

#include "link/runs/run_selection.h"

namespace etinspect {

/// Groups the inferences of one dump into requests, and counts their tokens. If the prefill and decode labels
/// did not come from the recording.json, each prompt starts a request. Otherwise the requests are those that
/// the recording.json lists, if any. Each run gets the number of its request. `given_chunks` is from
/// --tokens.
std::vector<ServedRequest> cut_into_requests(std::span<LabelledRun> runs, const Dump& dump,
                                             std::optional<PhaseSource> source,
                                             std::span<const std::size_t> given_chunks);

/// Sets `RequestCall::selected` for each call that is selected and did not fail.
void mark_selected_calls(Profile& profile);

}  // namespace etinspect
