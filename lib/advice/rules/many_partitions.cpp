// This finding has no time. A backend logs its kernels from inside its call, so with the tracer on a call
// takes several times what it does in production, and a dump cannot tell the two parts apart.
#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/lists.h"

namespace etinspect::advice {
namespace {

constexpr std::size_t kManyPartitions = 3;

/// True if its kernels' times were taken off the call's, so that what is left bounds the cost of calling.
bool shows_its_overhead(const Piece* call) {
  if (call->work == nullptr) return false;
  const Backend* rules = call->work->main_row().rules;
  return call->work->role == Role::kRemainder && !call->work->waits_for_layers && rules != nullptr &&
         rules->logs_kernels;
}

/// The kernels that run between the first delegate call and the last.
Pieces splitters_of(const Subject& subject) {
  return filtered(subject.kernels, [&](const Piece* kernel) {
    return kernel > subject.calls.front() && kernel < subject.calls.back() &&
           !is_conversion(kernel->family) && !makes_alias(kernel->op) && !copies_between_devices(kernel->op);
  });
}

}  // namespace

Findings many_partitions(const Subject& subject) {
  if (subject.calls.size() < kManyPartitions) return {};
  const Pieces splitters = splitters_of(subject);
  const bool could_merge = splitters.empty() && std::ranges::all_of(subject.calls, [](const Piece* call) {
                             return call->backend == kXnnpackId;
                           });
  std::string cost = "The backend's events do not show what entering and leaving them costs.";
  if (std::ranges::all_of(subject.calls, shows_its_overhead)) {
    if (!subject.may_matter(subject.calls)) return {};
    // A call also spends time on setting up each of its kernels, which merging would not save.
    Piece* cheapest =
        std::ranges::min(subject.calls, {}, [&](Piece* call) { return subject.amount_of({call}); });
    const Pieces overhead(subject.calls.size(), cheapest);
    if (!subject.matter(overhead)) return {};
    cost =
        fmt::format("Entering and leaving them takes {} at most, and much of that is the tracer's own cost.",
                    subject.asked.time_text(subject.amount_of(overhead)));
  } else if (subject.group == nullptr) {
    // XNNPACK's calls are cheap, and a partition for each undelegated operator is no news.
    if (!could_merge && subject.calls.front()->backend == kXnnpackId) return {};
    cost = "Each call has a cost of its own.";
  }
  Finding finding = subject.remark(
      "many-partitions", could_merge ? RemedyId::kMergePartitions : RemedyId::kTryFewerSplits, splitters);
  finding.evidence =
      fmt::format("The method is in {} partitions{}. {}", subject.calls.size(),
                  splitters.empty() ? "" : ", split by " + costliest_original_ops(splitters), cost);
  return {finding};
}

}  // namespace etinspect::advice
