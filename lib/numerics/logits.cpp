#include "numerics/logits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/numbers.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// Whether `value` comes from a matrix product, through only operators that move or rescale its scores.
bool is_made_by_a_head(const Graph& graph, ValueId value) {
  // Gemma caps its scores with div, tanh and mul, and log_softmax leaves the probabilities as they are.
  constexpr std::array<std::string_view, 6> kKeepScores = {"add", "sub",  "mul",
                                                           "div", "tanh", "_log_softmax"};
  constexpr std::array kMoveScores = {Family::kReshape, Family::kSlice, Family::kCopy, Family::kQuantize,
                                      Family::kDequantize};
  while (const std::optional<NodeId> producer = graph.values[value].producer) {
    const Node& node = graph.nodes[*producer];
    const Family family = family_of(node.op);
    if (family == Family::kMatrix) return true;
    const auto is_tensor_input = [&](ValueId input) {
      return !graph.values[input].is_constant && graph.values[input].type;
    };
    const bool keeps = std::ranges::count(kKeepScores, base_op(node.op)) > 0 &&
                       std::ranges::count_if(node.inputs, is_tensor_input) == 1;
    if (node.inputs.empty() || (!keeps && std::ranges::count(kMoveScores, family) == 0)) return false;
    value = keeps ? *std::ranges::find_if(node.inputs, is_tensor_input) : node.inputs.front();
  }
  return false;
}

/// Reads a tensor one position at a time, as the logarithms of its probabilities.
class LogSoftmaxReader {
 public:
  explicit LogSoftmaxReader(const Operand& operand)
      : operand_(operand),
        reader_(operand.tensor),
        scores_(static_cast<std::size_t>(operand.tensor.layout().sizes.back())) {}

  const std::vector<double>& next() {
    for (double& score : scores_) {
      if (piece_.empty()) piece_ = next_values(reader_, operand_);
      score = piece_.front();
      piece_ = piece_.subspan(1);
    }
    const double highest = *std::ranges::max_element(scores_);
    double sum = 0;
    for (const double score : scores_) sum += std::exp(score - highest);
    const double log_sum = std::log(sum);
    for (double& score : scores_) score = score - highest - log_sum;
    return scores_;
  }

 private:
  const Operand& operand_;
  ElementReader reader_;
  std::span<double> piece_;
  std::vector<double> scores_;
};

bool may_hold_scores(const Operand& operand) {
  const TensorLayout& layout = operand.tensor.layout();
  return !layout.sizes.empty() && layout.sizes.back() >= 2 && operand.tensor.count() > 0 &&
         (is_floating(layout.dtype) || operand.quantization) && !is_complex(layout.dtype);
}

Operand with_classes_last(const Operand& operand) {
  TensorLayout layout = operand.tensor.layout();
  if (layout.sizes.size() != 4) return operand;
  std::swap(layout.sizes[1], layout.sizes[3]);
  std::swap(layout.strides[1], layout.strides[3]);
  Tensor turned(std::move(layout), operand.tensor.storage());
  return {std::move(turned), operand.quantization};
}

}  // namespace

bool holds_logits(const Pairing::Pair& pair) {
  constexpr std::int64_t kFewestUnnamedClasses = 10;
  const TensorLayout& layout = pair.actual.tensor.layout();
  if (pair.value->role != ValueRole::kResult || !may_hold_scores(pair.actual)) return false;
  if (pair.value->value) return is_made_by_a_head(*pair.run->graph(), *pair.value->value);
  return layout.sizes.size() <= 3 && layout.sizes.back() >= kFewestUnnamedClasses;
}

std::optional<LogitMetrics> measure_logits(const Operand& actual, const Operand& expected) {
  LogitMetrics metrics{actual.tensor.count() /
                       static_cast<std::uint64_t>(actual.tensor.layout().sizes.back())};
  LogSoftmaxReader actual_reader(actual);
  LogSoftmaxReader expected_reader(expected);
  for (std::uint64_t position = 0; position < metrics.positions; ++position) {
    const std::vector<double>& ours = actual_reader.next();
    const std::vector<double>& theirs = expected_reader.next();
    if (std::isnan(ours.front()) || std::isnan(theirs.front())) return std::nullopt;
    // Of equal scores the first is chosen, as argmax does.
    metrics.agreeing +=
        std::ranges::max_element(ours) - ours.begin() == std::ranges::max_element(theirs) - theirs.begin()
            ? 1
            : 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (const double probability = std::exp(theirs[i]); probability > 0)
        metrics.kl += probability * (theirs[i] - ours[i]);
    }
  }
  metrics.kl = std::max(metrics.kl / static_cast<double>(metrics.positions), 0.0);
  return metrics;
}

std::optional<LogitMetrics> measure_top_classes(const Operand& actual, const Operand& expected) {
  const Operand scores = with_classes_last(actual);
  if (!may_hold_scores(scores)) return std::nullopt;
  std::optional<LogitMetrics> metrics = measure_logits(scores, with_classes_last(expected));
  if (metrics) metrics->kl = kNan;
  return metrics;
}

}  // namespace etinspect
