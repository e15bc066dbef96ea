#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "advice/remedies.h"
#include "advice/rules.h"
#include "base/lists.h"
#include "base/text.h"
#include "link/runs/phases.h"

namespace etinspect::advice {
namespace {

constexpr std::string_view kAttention = "scaled_dot_product_attention";

/// The kernels with which attention's softmax gives zeros, not NaNs, for a row that is all masked.
std::set<const Work*> softmax_guards(const Pieces& kernels) {
  constexpr auto kGuard =
      std::to_array<std::string_view>({"eq", "logical_not", "any", "logical_not", "full_like", "where"});
  std::set<const Work*> guards;
  const auto runs = [](const Work* kernel, std::string_view op) { return op_of_kernel(*kernel) == op; };
  for (auto at = kernels.begin();
       (at = std::search(at, kernels.end(), kGuard.begin(), kGuard.end(), runs)) != kernels.end(); ++at)
    guards.insert(at, at + kGuard.size());
  return guards;
}

/// Kernels that an export chose over a delegate, such as a language model's attention or a vendor's
/// convolution.
bool is_purpose_built(const Work& kernel) {
  const std::string_view name = kernel.main_row().event->name;
  const Family family = family_of(op_of_kernel(kernel));
  const bool has_macs =
      family == Family::kAttention || family == Family::kConvolution || family == Family::kMatrix;
  return (has_macs && !is_portable_product(kernel)) || kernel_op(name).starts_with("quantized_") ||
         writes_kv_cache(name);
}

Remedy for_guard(bool is_recorded) {
  return {
      fmt::format("{} the guard that attention's softmax has against rows that are all masked.",
                  is_recorded ? "Most of that is" : "By their order they are"),
      "If no row is all masked, use a plain softmax: attn_implementation=\"eager\" in Transformers, or for "
      "any model run_decompositions with aten._safe_softmax mapped to softmax, as docs/advice.md shows."};
}

std::string action_without_a_delegate(const Work& kernel) {
  // Those of ExecuTorch 1.6's kernels/optimized that XNNPACK does not take.
  constexpr auto kOptimized = std::to_array<std::string_view>(
      {"_fft_c2r", "_fft_r2c", "_log_softmax", "grid_sampler_2d", "le", "native_layer_norm", "sum", "where"});
  return std::ranges::count(kOptimized, op_of_kernel(kernel)) > 0
             ? "It has an optimized CPU kernel. The Python package uses that; a runner of your own needs "
               "-DEXECUTORCH_BUILD_KERNELS_OPTIMIZED=ON and optimized_native_cpu_ops_lib."
             : "Write it with operators that the backend takes, and check with `inspect diff` that this "
               "pays.";
}

Remedy for_kernels(const Subject& subject, const Work& costliest) {
  if (subject.calls.empty())
    return {"The method has no delegate.", "Lower it to a backend that takes this operator."};
  const std::optional<std::string>& backend = subject.calls.front()->backend();
  const Remedies& remedies = remedies_for(backend);
  std::optional<Remedy> known =
      remedies.for_refused != nullptr ? remedies.for_refused(costliest) : std::nullopt;
  if (known && known->action.empty()) known->action = action_without_a_delegate(costliest);
  if (known) return *known;
  const bool may_fall_back = backend && backend != kXnnpackRemedies.backend &&
                             subject.asked.profile.timebase.tick != Unit::kCycles &&
                             !kXnnpackRemedies.for_refused(costliest);
  return {"", fmt::format("To learn why it was left out, {}.{}", remedies.how_to_ask,
                          may_fall_back
                              ? " XnnpackPartitioner(), second in the list of partitioners, may take it."
                              : "")};
}

}  // namespace

Findings not_delegated(const Subject& subject) {
  if (needs_a_delegate(subject)) return {};
  const std::set<const Work*> guards = softmax_guards(subject.kernels);
  std::map<std::string_view, Pieces> by_op;
  for (const Work* kernel : subject.kernels) {
    const bool is_unnamed_guard = !kernel->location().original_op && guards.contains(kernel);
    by_op[is_unnamed_guard ? kAttention : original_op_of(*kernel)].push_back(kernel);
  }
  Findings findings;
  for (auto& [op, kernels] : by_op) {
    if (!subject.may_matter(kernels)) continue;
    std::erase_if(kernels, [](const Work* kernel) {
      return is_purpose_built(*kernel) || is_conversion(family_of(op_of_kernel(*kernel)));
    });
    std::optional<Finding> finding = subject.finding("not-delegated", kernels);
    if (!finding) continue;
    const Pieces guard = filtered(kernels, [&](const Work* kernel) { return guards.contains(kernel); });
    const Work& costliest = **std::ranges::max_element(kernels, {}, &Work::mean);
    const Remedy remedy = op == kAttention && subject.ticks_of(guard) > finding->stake->ticks / 2
                              ? for_guard(costliest.location().original_op.has_value())
                              : for_kernels(subject, costliest);
    const std::string names = costliest_names(kernels, op_of_kernel);
    finding->op = op;
    finding->evidence =
        trim(fmt::format("It runs outside the delegates, in {}{}. {}", counted(kernels.size(), "kernel"),
                         names == op ? "" : ": " + names, remedy.reason));
    finding->action = remedy.action;
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace etinspect::advice
