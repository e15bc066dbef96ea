#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies.h"
#include "advice/rules.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

bool converts(const Work* work) {
  return work->main_row().reading.remark == Remark::kInsertedConversion ||
         is_conversion(family_of(op_of_kernel(*work))) || is_conversion(family_of_unlinked(*work));
}

void add_conversions(const Subject& subject, const Layers& layers, Findings& findings) {
  const Pieces pieces = filtered(layers.pieces, converts);
  std::optional<Finding> finding = subject.finding("conversions", pieces);
  if (!finding) return;
  locate_beside(*finding, pieces, layers);
  finding->evidence = fmt::format("{} {} nothing but convert between number types.",
                                  counted(pieces.size(), "kernel"), pieces.size() == 1 ? "does" : "do");
  const auto is_of_halves = [](const Work* work) {
    const TensorType* type = work->location().type;
    return type != nullptr && (type->dtype == DType::kFloat16 || type->dtype == DType::kBfloat16);
  };
  finding->action =
      std::ranges::any_of(layers.pieces, is_of_halves)
          ? "The backend computes some of a 16-bit model in float32. Compare a float32 export with `inspect "
            "diff`."
          : "At the ends of a statically quantized model, the QuantizeInputs and QuantizeOutputs passes let "
            "it take and return integers, which pays if the application has them. Elsewhere, quantize the "
            "operators in between, or leave small layers in float.";
  findings.push_back(std::move(*finding));
}

}  // namespace

Findings conversions(const Subject& subject) {
  Findings findings;
  const auto is_layer = [](auto& work) {
    return work.main_row().kind == Kind::kKernel || work.main_row().kind == Kind::kBackend;
  };
  add_conversions(subject, {.pieces = pointers_to(subject.group.runtime().work, is_layer)}, findings);
  for (const Layers& layers : subject.backends) {
    if (!layers.measure.is_runtime()) add_conversions(subject, layers, findings);
  }
  return findings;
}

}  // namespace etinspect::advice
