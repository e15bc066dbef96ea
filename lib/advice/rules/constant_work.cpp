#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

/// Lowering splits an undelegated `linear` into a transpose of its weight and a product. That transpose goes
/// away once the layer is delegated.
bool transposes_stored_weight(const Dataflow& flow, const Step& step) {
  const std::vector<Dataflow::StepId>& users = flow.output(step).users;
  return step.family == Family::kTranspose && !flow.input(step).producer && !users.empty() &&
         common_name(flow.steps[users.front()].op) == "linear";
}

bool is_foldable_work(const Dataflow& flow, const Piece& layer) {
  if (layer.step == nullptr || !layer.step->is_constant) return false;
  // Other backends fold constants when they compile, and every graph has scalars, which cost nothing.
  return (layer.is_kernel || layer.backend == kXnnpackId) && !transposes_stored_weight(flow, *layer.step) &&
         std::max(flow.input(*layer.step).elements(), flow.output(*layer.step).elements()) > 1;
}

}  // namespace

Findings constant_work(const Subject& subject) {
  if (subject.flow == nullptr) return {};
  const Dataflow& flow = *subject.flow;
  const Pieces constant =
      unclaimed(subject.layers, [&](const Piece& layer) { return is_foldable_work(flow, layer); });
  // In a method without a delegate, no layer is known to have been refused.
  const Pieces refused = unclaimed(subject.kernels, [&](const Piece& kernel) {
    return !subject.calls.empty() && kernel.step != nullptr && is_portable_product(kernel) &&
           flow.has_computed_weight(*kernel.step);
  });
  Pieces all = constant;
  append(all, refused);
  if (!subject.matter(all) && (subject.group != nullptr || refused.empty())) return {};
  Finding finding = subject.claim("constant-work", RemedyId::kFoldConstants, all);
  finding.op = costliest_of(all).original_op();
  if (!constant.empty())
    finding.evidence =
        fmt::format("{} the same values from constants in every run: {}. ",
                    counted(constant.size(), "kernel") + (constant.size() == 1 ? " computes" : " compute"),
                    costliest_original_ops(constant));
  if (!refused.empty())
    finding.evidence +=
        fmt::format("The partitioner left out {}, since it needs a stored weight and got a computed one.",
                    counted(refused.size(), "layer"));
  finding.evidence = std::string(trim(finding.evidence));
  return {finding};
}

}  // namespace etinspect::advice
