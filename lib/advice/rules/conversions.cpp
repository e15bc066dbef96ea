#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

bool converts(const Piece& layer) {
  return layer.work != nullptr && (layer.work->main_row().reading.remark == Remark::kInsertedConversion ||
                                   is_conversion(layer.family) || is_conversion(family_of_unlinked(layer)));
}

/// Whether it quantizes one of the method's float inputs with a fixed scale, or dequantizes a result.
bool converts_an_end(const Dataflow& flow, const Step& step) {
  const Dataflow::Tensor& from = flow.input(step);
  const Dataflow::Tensor& to = flow.output(step);
  if (step.reads.size() != 1 || to.is_dynamically_quantized) return false;
  if (from.dtype == DType::kInt8) return flow.becomes_result(to);
  return to.dtype == DType::kInt8 && flow.source_of(from).origin == Dataflow::Tensor::Origin::kInput;
}

Diagnosis diagnose_conversions(const Subject& subject, const Pieces& pieces, const Pieces& all) {
  const Dataflow* flow = subject.flow;
  const std::vector<bool> is_cached = flow != nullptr ? cached_tensors(*flow) : std::vector<bool>();
  if (subject.are_mostly(
          pieces, [&](const Step& step) { return !step.reads.empty() && is_cached[step.reads.front()]; }))
    return {"They dequantize the whole KV cache in every step.", RemedyId::kTryFloatCache};
  if (subject.are_mostly(pieces, [&](const Step& step) { return converts_an_end(*flow, step); }))
    return {"Most of that is for the method's own float inputs and results.", RemedyId::kIntegerEnds};
  const auto is_of_halves = [](const Piece* piece) {
    const TensorType* type = piece->location->type;
    return type != nullptr && (type->dtype == DType::kFloat16 || type->dtype == DType::kBfloat16);
  };
  if (std::ranges::any_of(all, is_of_halves))
    return {"The backend computes some of a 16-bit model in float32.", RemedyId::kTryFloat32};
  return {"", RemedyId::kTryFewerConversions};
}

void add_conversions(const Subject& subject, const Pieces& all, Findings& findings) {
  const Pieces pieces = unclaimed(all, converts);
  if (!subject.matter(pieces)) return;
  const Diagnosis diagnosis = diagnose_conversions(subject, pieces, all);
  Finding& finding = findings.emplace_back(subject.claim("conversions", diagnosis.remedy, pieces));
  locate_beside(finding, pieces, all);
  finding.evidence =
      trim(fmt::format("{} {} nothing but convert between number types. {}", counted(pieces.size(), "kernel"),
                       pieces.size() == 1 ? "does" : "do", diagnosis.reason));
}

}  // namespace

Findings conversions(const Subject& subject) {
  Findings findings;
  add_conversions(subject, subject.layers, findings);
  for (const Layers& layers : subject.backends) {
    if (!layers.measure.is_runtime()) add_conversions(subject, layers.pieces, findings);
  }
  return findings;
}

}  // namespace etinspect::advice
