#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies.h"
#include "advice/rules.h"
#include "base/lists.h"

namespace etinspect::advice {

bool needs_a_delegate(const Subject& subject) {
  return subject.calls.empty() && std::ranges::any_of(subject.kernels, [](const Work* kernel) {
           return is_portable_product(*kernel);
         });
}

Findings nothing_delegated(const Subject& subject) {
  if (!needs_a_delegate(subject)) return {};
  std::optional<Finding> finding = subject.finding("nothing-delegated", subject.kernels);
  if (!finding) return {};
  const Pieces products =
      filtered(subject.kernels, [](const Work* kernel) { return is_portable_product(*kernel); });
  finding->evidence = fmt::format(
      "No backend runs any of it. Convolutions and matrix products take {} of the time, on ExecuTorch's own "
      "CPU kernels.",
      whole_percent(finding->stake->share * subject.ticks_of(products) / finding->stake->ticks));
  // Only bare-metal platforms count in cycles.
  finding->action =
      subject.asked.profile.timebase.tick == Unit::kCycles
          ? "Quantize it, and lower it for the chip's NPU or kernel library, such as Ethos-U or Cortex-M."
          : "Lower it to a backend. For a CPU: to_edge_transform_and_lower(exported, "
            "partitioner=[XnnpackPartitioner()]).";
  const Work& costliest = **std::ranges::max_element(products, {}, &Work::mean);
  if (const std::optional<Remedy> refusal = kXnnpackRemedies.for_refused(costliest);
      refusal && !refusal->action.empty() && subject.asked.profile.timebase.tick != Unit::kCycles) {
    finding->evidence += " " + refusal->reason;
    finding->action = refusal->action;
  }
  return {*finding};
}

}  // namespace etinspect::advice
