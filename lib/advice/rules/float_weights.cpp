// Three rules share the code `float-weights`. Only the first has a time: a matrix that meets few rows takes
// as long as reading it does, so a quarter of the bytes is about a quarter of the time. What int8 gains
// elsewhere depends on the CPU, and a healthy float model should not look broken.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/numbers.h"
#include "base/text.h"
#include "link/runs/phases.h"
#include "program/weight_owners.h"

namespace etinspect::advice {
namespace {

constexpr std::string_view kFloatWeights = "float-weights";
constexpr double kMebibyte = 1 << 20;
/// Less than this stays in a CPU's caches, and is little to save in a file.
constexpr double kLeastWeightBytes = 2 * kMebibyte;

const Dataflow::Tensor& stored_weight(const Subject& subject, const Piece& layer) {
  return subject.flow->source_of(subject.flow->weight_of(*layer.step));
}

/// XNNPACK's layers of one family whose weights are float32.
Pieces float_layers_of(const Subject& subject, Family family, double least_bytes) {
  return unclaimed(subject.layers, [&](const Piece& layer) {
    if (layer.backend != kXnnpackId || layer.step == nullptr || layer.step->family != family ||
        layer.step->op == "bmm")
      return false;
    const Dataflow::Tensor& weight = stored_weight(subject, layer);
    return weight.origin == Dataflow::Tensor::Origin::kWeight && weight.dtype == DType::kFloat32 &&
           subject.flow->input(*layer.step).dtype == DType::kFloat32 && weight.bytes() >= least_bytes;
  });
}

Pieces float_matrices(const Subject& subject) {
  return float_layers_of(subject, Family::kMatrix, kMebibyte / 8);
}

double weight_bytes(const Subject& subject, const Pieces& layers) {
  std::set<const Dataflow::Tensor*> weights;
  for (const Piece* layer : layers) weights.insert(&stored_weight(subject, *layer));
  return sum_of(weights, &Dataflow::Tensor::bytes);
}

/// How many rows a matrix is multiplied by: as it was run if that is known, or else at most.
double rows_of(const Subject& subject, const Piece& layer) {
  if (subject.group != nullptr && subject.group->phase == kDecode) return 1;
  const Dataflow::Tensor& result = subject.flow->output(*layer.step);
  if (layer.work != nullptr) {
    if (const Cost cost = subject.asked.costs->of(*layer.work, *subject.group); cost.macs > 0U)
      return static_cast<double>(*cost.macs) / stored_weight(subject, layer).elements();
  }
  return result.shape.empty() || result.shape.back() == 0
             ? kNan
             : result.elements() / static_cast<double>(result.shape.back());
}

/// The quantizer annotates only `linear`. GPT-2's layers, for one, are `addmm`.
RemedyId remedy_for_matrices(const Subject& subject, const Pieces& layers) {
  const bool are_products = std::ranges::any_of(
      layers, [](const Piece* layer) { return lists("addmm mm matmul", layer->original_op()); });
  // Without the ETRecord, the sign is that other layers were quantized and these were not.
  const bool were_passed_over =
      subject.asked.record == nullptr &&
      std::ranges::any_of(subject.flow->tensors, &Dataflow::Tensor::is_dynamically_quantized);
  return are_products || were_passed_over ? RemedyId::kDynamicInt8OfProducts : RemedyId::kDynamicInt8;
}

}  // namespace

Findings float_weights(const Subject& subject) {
  constexpr double kFewRows = 16;
  const Pieces layers = filtered(float_matrices(subject),
                                 [&](const Piece* layer) { return rows_of(subject, *layer) <= kFewRows; });
  const double bytes = weight_bytes(subject, layers);
  if (bytes < kLeastWeightBytes || !subject.matter(layers)) return {};
  Finding finding = subject.claim(kFloatWeights, remedy_for_matrices(subject, layers), layers);
  finding.op = costliest_of(layers).original_op();
  finding.bytes = static_cast<std::uint64_t>(bytes);
  const double rows =
      std::ranges::max(mapped(layers, [&](const Piece* layer) { return rows_of(subject, *layer); }));
  finding.evidence = fmt::format("{} {} of float32 weights for {}{}, so the time goes into reading them.",
                                 counted(layers.size(), "layer") + (layers.size() == 1 ? " reads" : " read"),
                                 subject.asked.size_text(bytes), rows > 1 ? "at most " : "",
                                 counted(static_cast<std::size_t>(std::ceil(rows)), "row"));
  return {finding};
}

Findings float_layers(const Subject& subject) {
  // A smaller network is over before int8 can gain much.
  constexpr double kLeastConvolutionMacs = 1e6;
  constexpr double kLeastPart = 0.25;
  Findings findings;
  const auto is_large_part = [&](const Pieces& layers) {
    const auto size = [&](const Piece* piece) {
      return (piece->work == nullptr) == (layers.front()->work == nullptr) ? piece->size : 0;
    };
    return !layers.empty() && sum_of(layers, size) >= std::max(kLeastPart, subject.asked.least_share) *
                                                          sum_of(subject.layers, size);
  };
  const auto add = [&](const Pieces& layers, RemedyId remedy, std::string_view kind) {
    const double bytes = weight_bytes(subject, layers);
    Finding& finding = findings.emplace_back(subject.remark(kFloatWeights, remedy, layers));
    finding.op = costliest_of(layers).original_op();
    finding.bytes = static_cast<std::uint64_t>(bytes);
    finding.evidence = fmt::format(
        "{} in float32, with {} of weights. In int8 those take a quarter of the space, "
        "and most CPUs run them faster.",
        counted(layers.size(), kind) + (layers.size() == 1 ? " runs" : " run"),
        subject.asked.size_text(bytes));
    if (const std::optional<Stake> stake = subject.stake_of(layers))
      finding.evidence +=
          fmt::format(" They take {} of the time, and how much of that int8 saves depends on the CPU.",
                      whole_percent(stake->share));
  };
  const Pieces convolutions = float_layers_of(subject, Family::kConvolution, 0);
  const double macs = sum_of(convolutions, [&](const Piece* layer) {
    const Step& step = *layer->step;
    return static_cast<double>((step.node != nullptr
                                    ? cost_of(*layer->location->graph, *step.node)
                                    : cost_of(*step.instruction->delegate, *step.blob_node, false))
                                   .macs.value_or(0));
  });
  if (macs >= kLeastConvolutionMacs && is_large_part(convolutions))
    add(convolutions, RemedyId::kStaticInt8, "convolution");
  const Pieces matrices = float_matrices(subject);
  if (weight_bytes(subject, matrices) >= kLeastWeightBytes && is_large_part(matrices))
    add(matrices, remedy_for_matrices(subject, matrices), "linear layer");
  return findings;
}

Findings float_embeddings(const Consultation& asked) {
  constexpr double kLeastOfFile = 0.2;
  if (asked.program == nullptr) return {};
  const Program& program = *asked.program;
  std::set<WeightId> tables;
  for (const ProgramMethod& method : program.methods) {
    for (const auto& [id, kernel] : method.plan.instructions) {
      if (kernel.kernel != "aten::embedding.out" || kernel.arguments.empty()) continue;
      const TensorSlot* table = method.plan.tensor(kernel.arguments.front());
      if (table != nullptr && table->weight && table->type.dtype == DType::kFloat32)
        tables.insert(*table->weight);
    }
  }
  const std::uint64_t bytes = sum_of(tables, [&](WeightId id) { return program.weights[id].bytes; });
  const std::uint64_t whole = program.file.size() + sum_of(program.weights, [](const Weight& weight) {
                                return weight.offset ? 0 : weight.bytes;
                              });
  const double of_file = static_cast<double>(bytes) / static_cast<double>(whole);
  if (static_cast<double>(bytes) < kLeastWeightBytes || of_file < kLeastOfFile) return {};
  Finding finding{
      .code = kFloatWeights, .remedy = RemedyId::kQuantizeEmbedding, .op = "embedding", .bytes = bytes};
  std::vector<WeightId> largest_first(tables.begin(), tables.end());
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](WeightId id) { return program.weights[id].bytes; });
  const WeightOwners& owners = asked.weight_owners();
  for (const WeightId id : largest_first) {
    if (const std::optional<std::string>& module = owners.weights[id].module)
      finding.modules.push_back(*module);
  }
  finding.evidence =
      fmt::format("{} of the model, or {}, is {} in float32. In int8 that takes a quarter of the space.",
                  asked.size_text(static_cast<double>(bytes)), whole_percent(of_file),
                  counted(tables.size(), "embedding table"));
  return {finding};
}

}  // namespace etinspect::advice
