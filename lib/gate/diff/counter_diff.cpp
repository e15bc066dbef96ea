#include "gate/diff/counter_diff.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "backends/backend.h"

namespace etinspect {
namespace {

/// Whether the largest of one build's counts, one per dump, exceeds the smallest by more than the fraction
/// `threshold`. If so, the runs are not deterministic, as --exact assumes.
bool sessions_disagree(const std::vector<double>& counts, double threshold) {
  return std::ranges::max(counts) > std::ranges::min(counts) * (1 + threshold);
}

bool has_counted(const Dump& dump, const std::string& counter) {
  const auto found = dump.counters.find(counter);
  return found != dump.counters.end() && found->second.total > 0;
}

}  // namespace

void compare_counter(DiffTotal& total, const std::string& name, const Timings& base, const Timings& changed,
                     const DiffOptions& options) {
  const Track base_track = counter_track(base, name, options.is_gate);
  const Track new_track = counter_track(changed, name, options.is_gate);
  const std::vector<double>& before = base_track.total.ticks;
  const std::vector<double>& after = new_track.total.ticks;
  total.counter = name;
  total.by_dump = true;
  total.unit = *new_track.measure.unit;
  total.estimate = {.times = compare_samples(before, after, options.exact),
                    .processes = std::min(before.size(), after.size())};
  if (!options.exact) {
    add_median_test(total.estimate, before, after);
  } else if (sessions_disagree(before, options.threshold) || sessions_disagree(after, options.threshold)) {
    total.doubt =
        "sessions of one build disagree by more than the threshold, so the runs are not deterministic; leave "
        "--exact out";
  }
}

std::vector<DiffTotal> npu_cycle_totals(const Timings& base, const Timings& changed,
                                        const DiffOptions& options) {
  std::vector<const Dump*> dumps = pointers_to(base.dumps);
  append(dumps, pointers_to(changed.dumps));
  std::set<std::string> names;
  for (const Dump* dump : dumps) {
    for (const auto& [name, counter] : dump->counters) {
      const Backend* backend = backend_of_counter(name);
      if (backend != nullptr && name == backend->cycle_counter && has_counted(*dump, name))
        names.insert(name);
    }
  }
  return mapped(names, [&](const std::string& name) {
    DiffTotal total{.title = "NPU", .unit = counter_unit(name), .counter = name};
    const auto lacking =
        std::ranges::find_if(dumps, [&](const Dump* dump) { return !has_counted(*dump, name); });
    if (lacking == dumps.end()) {
      compare_counter(total, name, base, changed, options);
    } else {
      total.doubt =
          fmt::format("{} does not count {}, so the NPU's cycles cannot be compared", (*lacking)->name, name);
    }
    return total;
  });
}

}  // namespace etinspect
