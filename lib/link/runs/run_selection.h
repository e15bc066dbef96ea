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
  /// Where nobody named one, the only method that fits.
  std::optional<std::string> found_method;
  /// Whether `phase` is from anywhere but --phase, so that the user may not know of it.
  bool has_found_phase = false;
  /// The call that the recording.json lists for it, and whether that is the first of a request.
  const RecordedCall* recorded = nullptr;
  bool starts_request = false;
  /// Set for a prompt's first call where the phases were worked out, since two prompts can follow each other.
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

/// The runs that count, once their methods are known. Adds what is odd about them, such as a method that the
/// selection left no run of.
std::vector<LabelledRun> select_runs(std::vector<LabelledRun> runs, const Timings& timings,
                                     const std::vector<Calls>& calls, const RunSelection& selection,
                                     Health& health, Diagnostics& diagnostics);

}  // namespace etinspect
