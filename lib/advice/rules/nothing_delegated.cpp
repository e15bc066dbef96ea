#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

Diagnosis diagnose_undelegated(const Subject& subject, const Pieces& products) {
  // Only bare-metal platforms count in cycles.
  const Profile* profile = subject.asked.profile;
  if (profile != nullptr && profile->timebase.tick == Unit::kCycles) return {"", RemedyId::kTryLowerForChip};
  // If the partitioner would refuse them all, it may well have been asked already.
  const auto is_refused = [&](const Piece* product) {
    return why_xnnpack_refuses(subject, *product).has_value();
  };
  Diagnosis lower{"", RemedyId::kLowerToXnnpack};
  if (products.empty() || !std::ranges::all_of(products, is_refused)) return lower;
  return why_xnnpack_refuses(subject, costliest_of(products)).value_or(lower);
}

}  // namespace

bool needs_a_delegate(const Subject& subject) {
  return subject.calls.empty() && std::ranges::any_of(subject.kernels, [](const Piece* kernel) {
           return is_portable_product(*kernel);
         });
}

Findings nothing_delegated(const Subject& subject) {
  if (!needs_a_delegate(subject)) return {};
  const Pieces kernels = unclaimed(subject.kernels, [](const Piece&) { return true; });
  if (!subject.matter(kernels)) return {};
  const Pieces products = unclaimed(kernels, is_portable_product);
  const Diagnosis diagnosis = diagnose_undelegated(subject, products);
  Finding finding = subject.claim("nothing-delegated", diagnosis.remedy, kernels);
  const std::string amount =
      finding.stake
          ? fmt::format(
                "take {} of the time,",
                whole_percent(finding.stake->share * subject.amount_of(products) / finding.stake->ticks))
          : "run";
  finding.evidence = trim(fmt::format(
      "No backend runs any of it. Convolutions and matrix products {} on ExecuTorch's own CPU kernels. {}",
      amount, diagnosis.reason));
  return {finding};
}

}  // namespace etinspect::advice
