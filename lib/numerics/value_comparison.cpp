#include "numerics/value_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"

namespace etinspect {

namespace {

std::string why_not_all_measured(const ValueComparison& comparison) {
  const Pairing& pairing = *comparison.pairing;
  if (!pairing.unmeasured.empty()) return pairing.unmeasured;
  for (const Pairing::Unmatched& left : pairing.unmatched) {
    if (left.is_needed) return fmt::format("{} was not compared, as {}", left.name, left.reason);
  }
  bool has_elements = false;
  for (const ComparedValue& row : comparison.values) {
    has_elements |= row.pair->actual.tensor.count() > row.metrics.shared_nans;
    if (row.pair->value->role == ValueRole::kResult && row.metrics.shared_nans > 0)
      return fmt::format("{} is NaN on both sides, in {}", row.pair->value->name.value_or("a result"),
                         counted(row.metrics.shared_nans, "element"));
  }
  return has_elements ? "" : "no compared value holds a number";
}

}  // namespace

std::vector<const Node*> nodes_since(const Graph& graph, ValueId value, const std::vector<bool>& known) {
  std::set<const Node*> found;
  for (std::vector<ValueId> pending = {value}; !pending.empty();) {
    const std::optional<NodeId> producer = graph.values[pending.back()].producer;
    pending.pop_back();
    if (!producer || !found.insert(&graph.nodes[*producer]).second) continue;
    for (const ValueId input : graph.nodes[*producer].inputs) {
      if (!known[input] && !graph.values[input].is_constant) pending.push_back(input);
    }
  }
  return {found.begin(), found.end()};
}

Outcome ValueComparison::outcome() const {
  if (!is_gate) return Outcome::kPassed;
  if (first_divergence || pairing->has_failed_run) return Outcome::kFailed;
  return unmeasured.empty() ? Outcome::kPassed : Outcome::kUndecided;
}

ValueComparison compare_values(const Pairing& pairing, const Tolerances& tolerances) {
  ValueComparison comparison{&pairing, tolerances.is_gate(),
                             std::vector<ComparedValue>(pairing.pairs.size())};
  std::uint64_t elements = 0;
  for (const Pairing::Pair& pair : pairing.pairs) elements += pair.actual.tensor.count();
  constexpr std::size_t kElementsWorthAThread = 500'000;
  parallel_for(pairing.pairs.size(), worker_count(elements, kElementsWorthAThread), [&](std::size_t i) {
    const Pairing::Pair& pair = pairing.pairs[i];
    comparison.values[i] = {&pair, measure(pair.actual, pair.expected, tolerances)};
    if (comparison.values[i].metrics.problem.empty() && holds_logits(pair))
      comparison.values[i].logits = measure_logits(pair.actual, pair.expected);
  });
  comparison.unmeasured = why_not_all_measured(comparison);
  std::vector<bool> compared;
  for (std::size_t i = 0; i < comparison.values.size(); ++i) {
    ComparedValue& row = comparison.values[i];
    if (comparison.is_gate) row.passed = row.metrics.within_tolerances;
    if (!comparison.first_divergence && !row.passed.value_or(row.metrics.snr >= kDivergedBelow))
      comparison.first_divergence = i;
    const Graph* graph = row.pair->run->graph();
    if (graph == nullptr) continue;
    if (i == 0 || pairing.pairs[i - 1].run != row.pair->run) compared.assign(graph->values.size(), false);
    if (const std::optional<ValueId> value = row.pair->value->value) {
      // A result repeats the output that it is.
      if (!compared[*value] || row.pair->value->role != ValueRole::kResult)
        row.covers = nodes_since(*graph, *value, compared);
      compared[*value] = true;
    } else {
      row.covers = row.pair->value->location.nodes;
    }
  }
  return comparison;
}

}  // namespace etinspect
