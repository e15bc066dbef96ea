#include <fmt/format.h>

#include <algorithm>

#include "advice/rules.h"
#include "base/lists.h"

namespace etinspect::advice {
namespace {

constexpr std::size_t kManyPartitions = 3;

/// True if its kernels' times were taken off the call's, so that what is left is the cost of calling.
bool shows_its_overhead(const Work* call) {
  const Backend* rules = call->main_row().rules;
  return call->role == Role::kRemainder && !call->holds_layers && rules != nullptr && rules->logs_kernels;
}

/// The kernels that run between the first delegate call and the last.
Pieces splitters_of(const Subject& subject) {
  return filtered(subject.kernels, [&](const Work* kernel) {
    return kernel > subject.calls.front() && kernel < subject.calls.back() &&
           !is_conversion(family_of(op_of_kernel(*kernel))) && !makes_alias(op_of_kernel(*kernel));
  });
}

}  // namespace

Findings many_partitions(const Subject& subject) {
  if (subject.calls.size() < kManyPartitions) return {};
  const bool is_measured = std::ranges::all_of(subject.calls, shows_its_overhead);
  if (is_measured && !subject.may_matter(subject.calls)) return {};
  std::optional<Finding> finding = Finding{"many-partitions", &subject.group};
  if (is_measured) {
    // A call also spends time on setting up and logging each of its kernels, which merging would not save.
    const Work* cheapest =
        std::ranges::min(subject.calls, {}, [&](const Work* call) { return subject.group.typical(*call); });
    finding = subject.finding(finding->code, Pieces(subject.calls.size(), cheapest));
  }
  if (!finding) return {};
  const Pieces splitters = splitters_of(subject);
  locate(*finding, splitters);
  finding->evidence =
      fmt::format("The method is in {} partitions{}. {}", subject.calls.size(),
                  splitters.empty() ? "" : ", split by " + costliest_names(splitters, original_op_of),
                  is_measured ? "Each is counted at what the cheapest call takes outside its kernels."
                              : "The backend's events do not show what entering and leaving them costs.");
  finding->action =
      splitters.empty()
          ? "Partitions of one backend merge unless the partitioner is told otherwise, as by "
            "per_op_mode=True; look at its options."
          : "Write the operators that split it with ones that the backend takes, or move them to the "
            "method's start or end. `inspect graph` lists them.";
  return {*finding};
}

}  // namespace etinspect::advice
