#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"
#include "link/runs/phases.h"

namespace etinspect::advice {
namespace {

constexpr std::string_view kAttention = "scaled_dot_product_attention";

/// The kernels with which attention's softmax gives zeros, not NaNs, for a row that is all masked.
std::set<const Piece*> softmax_guards(const Pieces& kernels) {
  constexpr auto kGuard =
      std::to_array<std::string_view>({"eq", "logical_not", "any", "logical_not", "full_like", "where"});
  std::set<const Piece*> guards;
  const auto runs = [](const Piece* kernel, std::string_view op) { return kernel->op == op; };
  for (auto at = kernels.begin();
       (at = std::search(at, kernels.end(), kGuard.begin(), kGuard.end(), runs)) != kernels.end(); ++at)
    guards.insert(at, at + kGuard.size());
  return guards;
}

/// False for kernels that an export chose over a delegate, such as a language model's attention or a vendor's
/// convolution, and for a copy from a GPU, whose time is the wait for the GPU's work.
bool was_left_out(const Piece& kernel) {
  const bool has_macs = kernel.family == Family::kAttention || kernel.family == Family::kConvolution ||
                        kernel.family == Family::kMatrix;
  return !(has_macs && !is_portable_product(kernel)) && !kernel_op(kernel.name).starts_with("quantized_") &&
         !writes_kv_cache(kernel.name) && !is_conversion(kernel.family) && !copies_between_devices(kernel.op);
}

/// The backend that had the last chance to take a kernel. XNNPACK goes last in a list of partitioners.
std::string_view last_backend(const Subject& subject) {
  if (std::ranges::count(subject.calls, kXnnpackId, &Piece::backend) > 0) return kXnnpackId;
  return subject.calls.empty() ? "" : subject.calls.front()->backend;
}

Diagnosis diagnose_kernel(const Subject& subject, std::string_view backend, const Piece& kernel) {
  if (subject.calls.empty()) return {"The method has no delegate.", RemedyId::kTryLower};
  const BackendAdvice& known = advice_for(backend);
  return (known.for_refused != nullptr ? known.for_refused(subject, kernel) : std::nullopt)
      .value_or(Diagnosis{"", known.how_to_ask});
}

/// Kernels that one change would take care of.
struct RefusedKernels {
  Pieces kernels;
  /// That of the costliest.
  Diagnosis diagnosis;
  double largest = -1;

  void add(Piece* kernel, Diagnosis its_diagnosis) {
    kernels.push_back(kernel);
    if (kernel->size <= largest) return;
    largest = kernel->size;
    diagnosis = std::move(its_diagnosis);
  }
};

/// Kernels with the same lines to change are one cause, whatever operator they came from. The rest go by the
/// operator that their author called.
std::vector<RefusedKernels> sort_by_cause(const Subject& subject, const Pieces& kernels) {
  const std::string_view backend = last_backend(subject);
  const std::set<const Piece*> guards = softmax_guards(subject.kernels);
  std::map<std::string_view, RefusedKernels> causes;
  for (Piece* kernel : kernels) {
    Diagnosis diagnosis = diagnose_kernel(subject, backend, *kernel);
    // The lines for the guard also take care of the rest of attention, but for repeated heads.
    const bool is_of_attention =
        kernel->location->original_op
            ? kernel->original_op() == kAttention && diagnosis.remedy != RemedyId::kGroupQueries
            : diagnosis.remedy == RemedyId::kRemoveIdleExpands ||
                  diagnosis.remedy == RemedyId::kScalarsAsTensors;
    if (guards.contains(kernel) || (!guards.empty() && is_of_attention))
      diagnosis = {
          fmt::format("{} the guard that attention's softmax has against rows that are all masked.",
                      kernel->location->original_op ? "They include" : "By their order they include"),
          backend == kXnnpackId ? RemedyId::kPlainSoftmax : RemedyId::kTryPlainSoftmax};
    const Remedy& remedy = remedy_of(diagnosis.remedy);
    const bool is_own_cause = !remedy.lines.empty() || remedy.id == RemedyId::kTryPlainSoftmax;
    causes[is_own_cause ? remedy.name : kernel->original_op()].add(kernel, std::move(diagnosis));
  }
  return mapped(causes, [](auto& entry) { return std::move(entry.second); });
}

}  // namespace

Findings not_delegated(const Subject& subject) {
  const Pieces kernels = unclaimed(subject.kernels, was_left_out);
  if (needs_a_delegate(subject) || !subject.may_matter(kernels)) return {};
  Findings findings;
  for (const RefusedKernels& cause : sort_by_cause(subject, kernels)) {
    const RemedyId remedy = cause.diagnosis.remedy;
    const Piece& costliest = costliest_of(cause.kernels);
    // Without a dump nothing shows that a kernel is slow, so it is named only if its remedy is proven, or if
    // it is a convolution or a product.
    const bool is_worth_naming =
        subject.group != nullptr || remedy_of(remedy).is_tried() || is_portable_product(costliest);
    if (!is_worth_naming || !subject.matter(cause.kernels)) continue;
    Finding& finding = findings.emplace_back(subject.claim("not-delegated", remedy, cause.kernels));
    const bool is_guard = remedy == RemedyId::kPlainSoftmax || remedy == RemedyId::kTryPlainSoftmax;
    finding.op = is_guard ? kAttention : costliest.original_op();
    const std::string names = costliest_ops(cause.kernels);
    finding.evidence = trim(fmt::format("It runs outside the delegates, in {}{}. {}",
                                        counted(cause.kernels.size(), "kernel"),
                                        names == finding.op ? "" : ": " + names, cause.diagnosis.reason));
  }
  return findings;
}

}  // namespace etinspect::advice
