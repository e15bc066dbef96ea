#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/slice.h"
#include "link/nest/calls.h"
#include "link/profile.h"

namespace etinspect {

struct LabelledSlice {
  std::string label;
  Slice slice;
};

/// Which inferences count, and what the user called them. A slice applies to each dump's inferences.
struct RunSelection {
  Slice runs;
  std::vector<LabelledSlice> methods;
  std::vector<LabelledSlice> phases;
  /// How many of the first inferences of each method and phase are left out of each dump. The calls of one
  /// prompt count as one.
  std::size_t warmup = 0;
  /// If not empty, only these methods or phases count.
  std::vector<std::string> only;
};

/// A run, with its method and phase as far as they are known.
struct LabelledRun {
  const Run* run = nullptr;
  BlockKind kind = BlockKind::kOther;
  /// Its position among its dump's inferences, or among its loads.
  std::size_t number = 0;
  /// From --method or the recording.json.
  std::optional<std::string> method;
  std::optional<std::string> phase;
  bool is_selected = true;
  /// If `method` is null: the method that fits the run, if exactly one does.
  std::optional<std::string> found_method;
  /// True if `phase` did not come from --phase, so the user may not know that the run has one.
  bool has_found_phase = false;
  /// The call that the recording.json lists for it, and whether that is the first of a request.
  const RecordedCall* recorded = nullptr;
  bool starts_request = false;
  /// Marks a prompt's first call where the phases were inferred. The phase alone would not separate two
  /// prompts in a row.
  bool starts_prompt = false;
  /// The number of its request in its dump.
  std::optional<std::size_t> request;

  [[nodiscard]] const std::optional<std::string>& known_method() const {
    return method ? method : found_method;
  }
};

/// Each dump's stretch of `runs`.
std::vector<std::span<LabelledRun>> split_by_dump(std::span<LabelledRun> runs);

/// Whether one method can have logged both: its runs differ only in the branches that they take.
bool may_share_method(const Calls& a, const Calls& b);

/// Every run, with those outside `selection.runs` marked. `calls` has an entry for each layout.
std::vector<LabelledRun> label_runs(const Timings& timings, const std::vector<Calls>& calls,
                                    const RunSelection& selection);

/// Applies --runs, --warmup and --only, and returns the runs that are left. Their methods must be known by
/// now. Adds warnings, such as for a method that the selection left no run of.
std::vector<LabelledRun> select_runs(std::vector<LabelledRun> runs, const Timings& timings,
                                     const std::vector<Calls>& calls, const RunSelection& selection,
                                     Health& health, Diagnostics& diagnostics);

}  // namespace etinspect
