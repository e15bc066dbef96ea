#include "numerics/value_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/diagnostic_kinds.h"
#include "base/lists.h"
#include "base/objections.h"
#include "base/parallel.h"
#include "base/text.h"
#include "numerics/constant_slice.h"
#include "numerics/dataflow.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

bool is_result(const ComparedValue& row) { return row.pair->value->role == ValueRole::kResult; }

/// "output_0", or "output_0 of the input cat".
std::string result_name(const Pairing::Pair& pair) {
  return pair.value->name.value_or("a result") +
         (pair.run->input ? " of the input " + pair.run->input->name : "");
}

/// Fills in each value's own figures. Returns the constant slice of each, where it has one.
std::vector<std::optional<ConstantSlice>> measure_all(ValueComparison& comparison) {
  const Pairing& pairing = *comparison.pairing;
  const bool any_scores = comparison.gates.least_top1 && std::ranges::none_of(pairing.pairs, holds_logits);
  std::vector<std::optional<ConstantSlice>> slices(pairing.pairs.size());
  const auto elements =
      sum_of(pairing.pairs, [](const Pairing::Pair& pair) { return pair.actual.tensor.count(); });
  constexpr std::size_t kElementsWorthAThread = 500'000;
  parallel_for(pairing.pairs.size(), worker_count(elements, kElementsWorthAThread), [&](std::size_t i) {
    const Pairing::Pair& pair = pairing.pairs[i];
    ComparedValue& row = comparison.values[i];
    row.pair = &pair;
    row.counts = is_read(*pair.run, *pair.value) && !pairing.inputs_of(*pair.run).differ;
    row.metrics = measure(pair.actual, pair.expected, comparison.gates.tolerances,
                          channel_axis(*pair.run, *pair.value));
    if (is_result(row) && row.metrics.problem.empty()) {
      if (holds_logits(pair)) row.logits = measure_logits(pair.actual, pair.expected);
      if (any_scores) row.logits = measure_top_classes(pair.actual, pair.expected);
      if (row.counts && row.metrics.max_abs > 0) slices[i] = find_constant_slice(pair.actual, pair.expected);
    }
    // Release the mapped pages, so that memory does not grow with the number of inputs.
    if (pair.run->has_only_saved_results) {
      pair.actual.tensor.storage().release_pages();
      pair.expected.tensor.storage().release_pages();
    }
  });
  return slices;
}

/// Finds what each value of one run covers, and how much it loses against the values before it.
void trace_losses(std::span<ComparedValue> rows) {
  const Graph* graph = rows.front().pair->run->graph();
  if (graph == nullptr) return;
  const bool has_inner_values = !std::ranges::all_of(rows, is_result);
  std::vector<bool> is_compared(graph->values.size());
  std::vector<const ComparedValue*> row_of_value(graph->values.size());
  for (ComparedValue& row : rows) {
    const std::optional<ValueId> value = row.pair->value->value;
    if (!value) {
      row.covers = row.pair->value->location.nodes;
      continue;
    }
    if (is_compared[*value] && is_result(row)) {
      // This result is a copy of an instruction's output that was already compared, so it covers no nodes.
      row.worst_source = row_of_value[*value];
    } else {
      row.covers = nodes_since(*graph, *value, is_compared);
    }
    for (const Node* node : row.covers) {
      for (const ValueId input : node->inputs) {
        const ComparedValue* source = row_of_value[input];
        if (source != nullptr && (row.worst_source == nullptr || source->level() < row.worst_source->level()))
          row.worst_source = source;
      }
    }
    if (has_inner_values && row.counts)
      row.snr_drop = (row.has_exact_inputs() ? kEightBitSnr : row.worst_source->level()) - row.level();
    is_compared[*value] = true;
    row_of_value[*value] = &row;
  }
}

LogitMetrics summed_logits(const std::vector<ComparedValue>& rows) {
  LogitMetrics all;
  for (const ComparedValue& row : rows) {
    if (!row.logits || !row.counts) continue;
    all.positions += row.logits->positions;
    all.agreeing += row.logits->agreeing;
    all.kl += row.logits->kl * static_cast<double>(row.logits->positions);
  }
  if (all.positions > 0) all.kl /= static_cast<double>(all.positions);
  return all;
}

std::optional<bool> passes_gates(const ComparedValue& row, const ValueComparison& comparison) {
  const ValueGates& gates = comparison.gates;
  if (!row.counts || !(is_result(row) ? gates.any() : gates.tolerances.is_gate())) return std::nullopt;
  if (!row.metrics.within_tolerances) return false;
  if (!is_result(row)) return true;
  const bool has_low_cosine = gates.least_cosine && !(row.metrics.cosine >= *gates.least_cosine);
  const bool adds_to_top1_failure = comparison.has_too_few_top1() && row.logits && row.logits->top1() < 1;
  return !has_low_cosine && !adds_to_top1_failure;
}

/// Adds a note if the first value that diverges reads an input that was not compared. A wrong input would
/// look just like a fault in that layer.
void note_unchecked_inputs(ValueComparison& comparison, const ComparedValue& first) {
  const RunValues& run = *first.pair->run;
  const InputCheck& check = comparison.pairing->inputs_of(run);
  std::vector<std::string> unchecked;
  if (const Graph* graph = run.graph()) {
    for (const std::size_t input : inputs_read_by(*graph, first.covers)) {
      if (!check.has_checked(input)) unchecked.push_back(graph->values[graph->user_inputs[input]].name);
    }
  } else if (!check.has_checked(0)) {
    unchecked.emplace_back("0");
  }
  if (unchecked.empty()) return;
  comparison.diagnostics.add(
      coded("unchecked-inputs"),
      fmt::format(
          "The first value that diverges reads the method's input {}, which is not known for both "
          "recordings. Before you blame a layer, check that both got the same input, in the same layout and "
          "with the same preprocessing",
          first_few(unchecked, 3)));
}

std::string describe_constant_slice(const Pairing::Pair& pair, const ConstantSlice& slice) {
  return fmt::format(
      "{} is {:.4g} throughout {}, where it should range from {:.4g} to {:.4g}{}", result_name(pair),
      slice.value, slice.index, slice.expected_min, slice.expected_max,
      slice.count > 1 ? fmt::format("; {} slices along that axis are constant", slice.count) : "");
}

std::string why_gate_cannot_pass(const ValueComparison& comparison) {
  if (!comparison.pairing->undecided.empty()) return comparison.pairing->undecided;
  if (!comparison.constant_slice.empty()) return comparison.constant_slice;
  for (const Pairing::Unmatched& left : comparison.pairing->unmatched) {
    if (left.is_needed) return fmt::format("{} was not compared, as {}", left.name, left.reason);
  }
  bool has_numbers = false;
  for (const ComparedValue& row : comparison.values) {
    has_numbers |= row.passed && row.pair->actual.tensor.count() > row.metrics.shared_nans;
    if (is_result(row) && row.metrics.shared_nans > 0)
      return fmt::format("{} is NaN in both recordings, in {}", result_name(*row.pair),
                         counted(row.metrics.shared_nans, "element"));
  }
  if (comparison.gates.least_cosine && !comparison.gates.tolerances.is_gate()) {
    const auto single = std::ranges::find_if(comparison.values, [](const ComparedValue& row) {
      return is_result(row) && row.counts && row.pair->actual.tensor.count() == 1 && row.metrics.max_abs > 0;
    });
    if (single != comparison.values.end())
      return result_name(*single->pair) +
             " is one number, of which a cosine tests only the sign; add --min-snr or --atol";
  }
  if (comparison.gates.least_top1 && comparison.logits.positions == 0)
    return "--min-top1 found no result that holds scores of two or more classes";
  if (comparison.gates.least_cosine && comparison.worst_result == nullptr)
    return "--min-cosine found no result";
  return has_numbers ? "" : "no compared value holds a number";
}

}  // namespace

double ComparedValue::level() const {
  return std::isnan(metrics.level) ? -kSnrCap : std::clamp(metrics.level, -kSnrCap, kSnrCap);
}

bool ValueComparison::has_too_few_top1() const {
  // "70%" is a little more than 7 / 10 as a double.
  constexpr double kRounding = 1e-12;
  return gates.least_top1 && logits.positions > 0 && logits.top1() + kRounding < *gates.least_top1;
}

Outcome ValueComparison::outcome() const {
  if (!gates.any()) return Outcome::kPassed;
  if (first_divergence != nullptr) return Outcome::kFailed;
  return objections_to(diagnostics, gate_basis::kValues)
      .applied_to(undecided.empty() ? Outcome::kPassed : Outcome::kUndecided);
}

ValueComparison compare_values(const Pairing& pairing, const ValueGates& gates) {
  ValueComparison comparison{.pairing = &pairing, .gates = gates, .diagnostics = pairing.diagnostics};
  std::vector<ComparedValue>& rows = comparison.values;
  rows.resize(pairing.pairs.size());
  const std::vector<std::optional<ConstantSlice>> slices = measure_all(comparison);
  for (std::size_t first = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && rows[end].pair->run == rows[first].pair->run) continue;
    trace_losses(std::span(rows).subspan(first, end - first));
    first = end;
  }
  comparison.logits = summed_logits(rows);
  const auto snr_of = [](const ComparedValue& row) {
    return std::isnan(row.metrics.snr) ? -kSnrCap : row.metrics.snr;
  };
  double largest_drop = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ComparedValue& row = rows[i];
    if (!row.counts) continue;
    row.passed = passes_gates(row, comparison);
    const bool diverges = gates.any() ? row.passed == false : snr_of(row) < kDivergedBelow;
    if (diverges && comparison.first_divergence == nullptr) comparison.first_divergence = &row;
    if (row.snr_drop.value_or(0) > largest_drop) {
      largest_drop = row.snr_drop.value_or(0);
      comparison.worst_layer = &row;
    }
    if (is_result(row) &&
        (comparison.worst_result == nullptr || snr_of(row) < snr_of(*comparison.worst_result)))
      comparison.worst_result = &row;
    if (const auto& slice = slices[i]; slice && comparison.constant_slice.empty())
      comparison.constant_slice = describe_constant_slice(*row.pair, *slice);
  }
  if (comparison.first_divergence != nullptr) note_unchecked_inputs(comparison, *comparison.first_divergence);
  if (gates.any()) comparison.undecided = why_gate_cannot_pass(comparison);
  return comparison;
}

}  // namespace etinspect
