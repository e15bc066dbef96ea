#pragma once

#include <optional>
#include <vector>

#include "load/tensors/npz_reader.h"
#include "numerics/values.h"

namespace etinspect {

/// What `etinspect-record --values` saves beside its dump.
struct RecordedInputs {
  ValuesIndex index;
  /// The arguments of each run of the dump, keyed `<run>/<position>`.
  std::optional<NpzReader> arguments;
  /// The results of each input of a set, keyed `<input>/output_<position>`.
  std::optional<NpzReader> results;
};

/// Gives the dump's `runs` their arguments, and appends a run for each further input of the set.
void add_recorded_inputs(std::vector<RunValues>& runs, const Profile& profile,
                         const RecordedInputs& recorded);

}  // namespace etinspect
