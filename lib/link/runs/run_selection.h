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

/// Slices count each dump's inferences.
struct RunSelection {
  Slice runs;
  std::vector<LabelledSlice> methods;
  std::vector<LabelledSlice> phases;
  /// How many of the first inferences of each method and phase are left out of each dump.
  std::size_t warmup = 0;
  /// If not empty, the methods or phases that alone count.
  std::vector<std::string> only;
};

/// A run, and what the user called it.
struct LabelledRun {
  const Run* run = nullptr;
  BlockKind kind = BlockKind::kOther;
  std::size_t number = 0;
  std::optional<std::string> method;
  std::optional<std::string> phase;
  bool is_selected = true;
  /// Where the user named none, the only method that fits.
  std::optional<std::string> found_method;
  /// Whether `phase` was worked out rather than given.
  bool has_found_phase = false;

  [[nodiscard]] const std::optional<std::string>& known_method() const {
    return method ? method : found_method;
  }
};

/// Calls `visit` with each dump's stretch of `runs`.
template <typename Item, typename DumpOf, typename Visit>
void for_each_dump(std::span<Item> runs, DumpOf dump_of, Visit visit) {
  while (!runs.empty()) {
    const auto end =
        std::ranges::find_if(runs, [&](const Item& run) { return dump_of(run) != dump_of(runs.front()); });
    visit(runs.first(end - runs.begin()));
    runs = runs.subspan(end - runs.begin());
  }
}

/// Every run, with those outside `selection.runs` marked. `calls` has an entry for each layout.
std::vector<LabelledRun> label_runs(const Timings& timings, const std::vector<Calls>& calls,
                                    const RunSelection& selection);

/// The runs that count, once their methods are known. Notes in `health` what is odd about them, and which
/// methods were lost to the selection.
std::vector<LabelledRun> select_runs(std::vector<LabelledRun> runs, const Timings& timings,
                                     const std::vector<Calls>& calls, const RunSelection& selection,
                                     Health& health);

}  // namespace etinspect
