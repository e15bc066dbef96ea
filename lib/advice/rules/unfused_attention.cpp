// Decomposed attention over a KV cache has this shape, and all of it works on the whole cache:
//
//   keys' cache -> copies -> bmm -> mask, softmax and its guard -> bmm <- copies <- values' cache
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

bool passes_values_on(const Dataflow& flow, const Step& step) {
  switch (step.family) {
    case Family::kTranspose:
    case Family::kReshape:
    case Family::kSlice:
    case Family::kCopy:
    case Family::kScatter:
    case Family::kQuantize:
    case Family::kDequantize: return true;
    default: return step.op == "mul" && flow.input(step, 1).elements() == 1;
  }
}

class AttentionFinder {
 public:
  explicit AttentionFinder(const Dataflow& flow)
      : flow_(flow), is_cached_(cached_tensors(flow)), is_part_(flow.steps.size()) {
    for (const Step& step : flow.steps) {
      if (multiplies_by_cache(step) && !is_part(step)) add_attention(step);
    }
  }

  [[nodiscard]] bool is_part(const Step& step) const { return is_part_[id_of(step)]; }

  std::size_t attentions = 0;
  /// The most keys that one of them reads.
  std::int64_t positions = 0;
  bool dequantizes = false;

 private:
  [[nodiscard]] Dataflow::StepId id_of(const Step& step) const {
    return static_cast<Dataflow::StepId>(&step - flow_.steps.data());
  }

  [[nodiscard]] bool multiplies_by_cache(const Step& step) const {
    return step.op == "bmm" && step.reads.size() == 2 && is_cached_[step.reads[1]];
  }

  /// Follows the scores forward. They are attention's if a softmax and then the values' product use them up.
  void add_attention(const Step& scores) {
    constexpr std::size_t kMostSteps = 48;
    std::vector<const Step*> steps = {&scores};
    std::set<Dataflow::StepId> seen;
    std::vector<const Step*> products;
    for (std::size_t next = 0; next < steps.size(); ++next) {
      for (const Dataflow::StepId user : flow_.output(*steps[next]).users) {
        if (seen.insert(user).second)
          (flow_.steps[user].op == "bmm" ? products : steps).push_back(&flow_.steps[user]);
        if (seen.size() > kMostSteps) return;
      }
    }
    if (products.size() != 1 || !multiplies_by_cache(*products.front()) ||
        std::ranges::count(steps, "_softmax", &Step::op) == 0)
      return;
    ++attentions;
    if (const Sizes& shape = flow_.output(scores).shape; !shape.empty())
      positions = std::max(positions, shape.back());
    for (const Step* step : steps) is_part_[id_of(*step)] = true;
    is_part_[id_of(*products.front())] = true;
    add_copies(scores.reads[1]);
    add_copies(products.front()->reads[1]);
  }

  /// Follows an operand back to its cache.
  void add_copies(Dataflow::TensorId operand) {
    for (std::vector pending = {operand}; !pending.empty();) {
      const Dataflow::Tensor& tensor = flow_.tensors[pending.back()];
      pending.pop_back();
      if (!tensor.producer || is_part_[*tensor.producer]) continue;
      is_part_[*tensor.producer] = true;
      const Step& copy = *flow_.producer(tensor);
      dequantizes |= copy.family == Family::kDequantize;
      append(pending, filtered(copy.reads, [&](Dataflow::TensorId id) { return is_cached_[id]; }));
      // An update that is not in place makes a new cache, which is then copied over the old one.
      for (const Dataflow::StepId user : tensor.users) {
        if (flow_.output(flow_.steps[user]).origin == Dataflow::Tensor::Origin::kState) is_part_[user] = true;
      }
    }
  }

  const Dataflow& flow_;
  std::vector<bool> is_cached_;
  std::vector<bool> is_part_;
};

}  // namespace

std::vector<bool> cached_tensors(const Dataflow& flow) {
  constexpr std::size_t kLeastRank = 3;
  std::vector<bool> is_cached(flow.tensors.size());
  for (std::size_t i = 0; i < is_cached.size(); ++i) {
    const Dataflow::Tensor& tensor = flow.tensors[i];
    is_cached[i] = tensor.origin == Dataflow::Tensor::Origin::kState && tensor.is_overwritten &&
                   tensor.shape.size() >= kLeastRank;
  }
  for (const Step& step : flow.steps) {
    if (std::ranges::none_of(step.reads, [&](Dataflow::TensorId id) { return is_cached[id]; }) ||
        !passes_values_on(flow, step))
      continue;
    for (const Dataflow::TensorId id : step.writes) is_cached[id] = true;
  }
  return is_cached;
}

Findings unfused_attention(const Subject& subject) {
  // The custom operator runs on the CPU, which is no gain for attention on a GPU or an NPU.
  const auto is_on_cpu = [](const Piece* call) { return call->backend == kXnnpackId; };
  if (subject.flow == nullptr || !std::ranges::all_of(subject.calls, is_on_cpu)) return {};
  const AttentionFinder found(*subject.flow);
  const Pieces pieces =
      unclaimed(subject.layers, [&](const Piece& layer) { return layer.step && found.is_part(*layer.step); });
  if (!subject.matter(pieces)) return {};
  Finding finding = subject.claim("unfused-attention", RemedyId::kCustomAttention, pieces);
  finding.op = "scaled_dot_product_attention";
  finding.evidence = fmt::format(
      "Attention over a KV cache is decomposed into {} in {}. They {} and multiply up to {} positions in "
      "every "
      "step, however few are filled.",
      counted(pieces.size(), "kernel"), counted(found.attentions, "layer"),
      found.dequantizes ? "dequantize, copy" : "copy", with_thousands(static_cast<double>(found.positions)));
  return {finding};
}

}  // namespace etinspect::advice
