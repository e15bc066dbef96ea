#include "numerics/pairing.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "gate/gate.h"
#include "load/tensors/reference_values.h"
#include "numerics/origins.h"
#include "numerics/tensor_survey.h"

namespace etinspect {
namespace {

const std::string& dump_name(const ValueSide& side) { return side.profile.timings->dumps.front().name; }

/// Builds a pairing for one side's values.
class Pairer {
 public:
  Pairer(const ValueSide& side, std::string against) : side_(side), pairing_{std::move(against)} {
    admit(side);
  }

  void admit(const ValueSide& side) {
    if (const Warning* mismatch = side.profile.warnings.find(warning::kRecordMismatch))
      fail("{}", mismatch->message);
    require_data(side.profile, side.runs);
    pairing_.warnings.add_all(side.profile.warnings);
  }

  /// Null if it is quantized with parameters that the graph does not hold.
  static std::optional<Operand> operand(const RunValues& run, const LinkedValue& value) {
    Operand result{*value.tensor};
    if (!value.value || is_floating(value.layout.dtype) || !is_quantized(*run.graph(), *value.value))
      return result;
    result.quantization = quantization_of(*run.graph(), *value.value);
    return result.quantization ? std::optional(result) : std::nullopt;
  }

  void pair(const RunValues& run, const LinkedValue& value, const std::optional<Operand>& expected) {
    const std::optional<Operand> actual = operand(run, value);
    if (!actual || !expected)
      return leave(value, "its quantization parameters are tensors, which the graph does not hold",
                   value.role == ValueRole::kResult);
    pairing_.pairs.push_back({&run, &value, *actual, *expected});
  }

  /// For an expected value without a graph: integers of the same type are quantized the same way.
  void pair_plain(const RunValues& run, const LinkedValue& value, const Tensor& expected) {
    const std::optional<Operand> actual = operand(run, value);
    if (expected.layout().dtype != value.layout.dtype) return pair(run, value, Operand{expected});
    const std::optional<Quantization> quantization = actual ? actual->quantization : std::nullopt;
    pairing_.pairs.push_back({&run, &value, {*value.tensor, quantization}, {expected, quantization}});
  }

  void leave(const LinkedValue& value, std::string reason, bool is_needed = false) {
    pairing_.unmatched.push_back(
        {&value, value.name.value_or(fmt::format("instruction {}", value.instruction.value_or(0))),
         std::move(reason), is_needed});
  }
  void leave_theirs(std::string name, std::string reason, bool is_needed = false) {
    pairing_.unmatched.push_back({nullptr, std::move(name), std::move(reason), is_needed});
  }

  void warn_of_inputs(std::string_view sign) {
    pairing_.warnings.add(warning::kDifferentInputs,
                          fmt::format("{} and {} seem to have had different inputs: {}", dump_name(side_),
                                      pairing_.against, sign));
  }

  void compare_inputs(const TensorList& ours, const TensorList& theirs) {
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
      // A quantized build takes integers where the float one takes floats.
      if (!ours[i] || !theirs[i] || ours[i]->layout().dtype != theirs[i]->layout().dtype) continue;
      if (!measure({*ours[i]}, {*theirs[i]}, {.absolute = 0}).within_tolerances)
        warn_of_inputs(fmt::format("input {} differs", i));
    }
  }

  Pairing finish() {
    if (!pairing_.pairs.empty()) return std::move(pairing_);
    const std::string example = pairing_.unmatched.empty() ? "it logged no results"
                                                           : pairing_.unmatched.front().name + ": " +
                                                                 pairing_.unmatched.front().reason;
    fail("{}: no value matches one in {} ({})", dump_name(side_), pairing_.against, example);
  }

 private:
  const ValueSide& side_;
  Pairing pairing_;
};

/// The method's inputs, where a delegate call happened to log them.
TensorList logged_inputs(const RunValues& run) {
  if (run.graph() == nullptr) return {};
  TensorList inputs;
  for (const ValueId input : run.graph()->user_inputs) {
    const auto logged = std::ranges::find(run.values, input, &LinkedValue::value);
    inputs.push_back(logged == run.values.end() ? std::nullopt : logged->tensor);
  }
  return inputs;
}

/// The same, or else the record's inputs for the first test case.
TensorList known_inputs(const RunValues& run, const TensorList& representative) {
  TensorList inputs = logged_inputs(run);
  for (std::size_t i = 0; run.test_case == 0 && i < std::min(inputs.size(), representative.size()); ++i) {
    if (!inputs[i]) inputs[i] = representative[i];
  }
  return inputs;
}

TensorList representative_inputs(const ValueSide& side) {
  return side.profile.record ? read_representative_inputs(*side.profile.record) : TensorList();
}

std::string why_unnamed(const RunValues& run) {
  return run.graph() == nullptr ? "without --etrecord and one known method it has no name"
                                : "it cannot be told which node made it";
}

/// A run's outputs and results by keys that hold across builds.
class KeyedRun {
 public:
  KeyedRun(const RunValues& run, const std::vector<std::string>* origins) {
    std::map<std::pair<std::string, std::optional<ValueId>>, int> iterations;
    for (const LinkedValue& value : run.values) {
      std::string key = value.role == ValueRole::kResult ? *value.name : "";
      if (value.role == ValueRole::kOutput && value.value && origins != nullptr)
        key = (*origins)[*value.value];
      if (!key.empty()) key += fmt::format(" {}", iterations[{key, value.value}]++);
      const bool has_origin = !key.empty() && value.role == ValueRole::kOutput;
      forms.push_back(has_origin ? key + quantization_steps(*run.graph(), *value.value) : key);
      if (!key.empty()) first.try_emplace(key, &value);
      if (!key.empty()) by_form.try_emplace(forms.back(), &value);
      keys.push_back(std::move(key));
    }
  }

  /// The value in the same form as `other`'s, or else the first with its key, which lost nothing.
  [[nodiscard]] const LinkedValue* counterpart(const KeyedRun& other, std::size_t position) const {
    if (const auto twin = by_form.find(other.forms[position]); twin != by_form.end()) return twin->second;
    const auto found = first.find(other.keys[position]);
    return found == first.end() ? nullptr : found->second;
  }

  /// A value and its quantized forms share a key.
  std::vector<std::string> keys;
  std::vector<std::string> forms;
  std::map<std::string, const LinkedValue*> first;
  std::map<std::string, const LinkedValue*> by_form;
};

class DumpPairer {
 public:
  DumpPairer(const ValueSide& side, const ValueSide& other)
      : pairer_(side, dump_name(other)),
        own_inputs_(representative_inputs(side)),
        other_inputs_(representative_inputs(other)) {
    pairer_.admit(other);
  }

  void pair_runs(const RunValues& run, const RunValues& other) {
    pairer_.compare_inputs(known_inputs(run, own_inputs_), known_inputs(other, other_inputs_));
    const bool linked = run.graph() != nullptr && other.graph() != nullptr;
    const KeyedRun ours(run, linked ? &keys_of(*run.graph(), *other.graph()) : nullptr);
    const KeyedRun theirs(other, linked ? &keys_of(*other.graph(), *run.graph()) : nullptr);
    for (std::size_t i = 0; i < run.values.size(); ++i) {
      const LinkedValue& value = run.values[i];
      if (value.role == ValueRole::kInput) continue;
      if (const LinkedValue* found = theirs.counterpart(ours, i)) {
        pairer_.pair(run, value, Pairer::operand(other, *found));
      } else if (value.role == ValueRole::kResult) {
        pairer_.leave(value, "the other side has no such result", true);
      } else if (!ours.keys[i].empty()) {
        pairer_.leave(value, "the other side did not log it; it is inside a delegate or fused there");
      } else {
        pairer_.leave(value, !linked        ? why_unnamed(run.graph() == nullptr ? run : other)
                             : !value.value ? why_unnamed(run)
                                            : "it is only a piece of a decomposed operator");
      }
    }
    for (const auto& [key, value] : theirs.first) {
      if (!ours.first.contains(key))
        pairer_.leave_theirs(value->name.value_or(key), "only the other side logged it",
                             value->role == ValueRole::kResult);
    }
  }

  Pairer& pairer() { return pairer_; }

 private:
  const std::vector<std::string>& keys_of(const Graph& graph, const Graph& other) {
    const auto [entry, is_new] = keys_.try_emplace({&graph, &other});
    std::vector<std::string>& keys = entry->second;
    if (!is_new) return keys;
    keys = origin_keys(graph, has_origin_names(graph) && has_origin_names(other));
    if (!is_same_graph(graph, other)) return keys;
    for (ValueId value = 0; value < keys.size(); ++value) {
      if (keys[value].empty()) keys[value] = fmt::format("piece {}", before_quantization(graph, value));
    }
    return keys;
  }

  Pairer pairer_;
  TensorList own_inputs_;
  TensorList other_inputs_;
  std::map<std::pair<const Graph*, const Graph*>, std::vector<std::string>> keys_;
};

const std::vector<TensorList>* cases_for(const ReferenceOutputs& outputs, const RunValues& run,
                                         const EtRecord& record) {
  if (run.block->method && outputs.contains(*run.block->method)) return &outputs.at(*run.block->method);
  // Outputs that were passed by hand are saved under `forward`, whatever the only method is called.
  return outputs.size() == 1 && record.methods.size() == 1 ? &outputs.begin()->second : nullptr;
}

}  // namespace

Pairing pair_with_reference(const ValueSide& side) {
  Pairer pairer(side, "the reference outputs");
  if (!side.profile.record)
    fail("the reference outputs are in the ETRecord; add --etrecord, or pass --against");
  const ReferenceOutputs outputs = read_reference_outputs(*side.profile.record);
  const TensorList inputs = representative_inputs(side);
  for (const RunValues& run : side.runs) {
    const std::vector<TensorList>* cases = cases_for(outputs, run, *side.profile.record);
    const auto index = static_cast<std::size_t>(run.test_case.value_or(0));
    std::vector<const LinkedValue*> results;
    for (const LinkedValue& value : run.values) {
      if (value.role == ValueRole::kResult) results.push_back(&value);
    }
    if (cases == nullptr || cases->empty()) {
      for (const LinkedValue* result : results)
        pairer.leave(*result, "the record has no reference outputs for its method; see --method", true);
      continue;
    }
    TensorList expected = index < cases->size() || cases->size() == 1
                              ? (*cases)[std::min(index, cases->size() - 1)]
                              : TensorList();
    // A flat list of tensors, for a method of one result, is a list of cases.
    const bool has_one_result =
        run.graph() != nullptr ? run.graph()->user_outputs.size() == 1 : results.size() == 1;
    const bool is_list_of_cases =
        cases->size() == 1 && has_one_result && expected.size() > 1 && index < expected.size();
    if (is_list_of_cases) expected = {expected[index]};
    if (index >= cases->size() && cases->size() == 1 && !is_list_of_cases)
      pairer.warn_of_inputs(
          fmt::format("run {} is test case {}, and the record has only one", run.run.number, index));
    if (index == 0 && run.block->method == "forward") pairer.compare_inputs(logged_inputs(run), inputs);
    // Inputs that the method mutates are returned before its own results.
    const std::size_t skipped = results.size() > expected.size() && run.graph() != nullptr &&
                                        run.graph()->user_outputs.size() == expected.size()
                                    ? results.size() - expected.size()
                                    : 0;
    for (std::size_t i = 0; i < std::max(results.size(), expected.size() + skipped); ++i) {
      if (i >= results.size()) {
        pairer.leave_theirs(fmt::format("output_{}", i), "the run did not log it",
                            expected[i - skipped].has_value());
      } else if (i >= skipped && i - skipped < expected.size() && expected[i - skipped]) {
        pairer.pair_plain(run, *results[i], *expected[i - skipped]);
      } else {
        pairer.leave(*results[i], fmt::format("test case {} has no such reference output", index),
                     i >= skipped && i - skipped >= expected.size());
      }
    }
  }
  return pairer.finish();
}

Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive) {
  Pairer pairer(side, archive.name());
  const RunValues& run = side.runs.back();
  const Graph* graph = run.graph();
  const std::vector<std::string> saved_as = archive_keys(run);
  std::set<std::string> used;
  TensorList inputs;
  for (const ValueId input : graph == nullptr ? std::vector<ValueId>() : graph->user_inputs) {
    inputs.push_back(archive.find(*used.insert(graph->values[input].name).first));
  }
  pairer.compare_inputs(known_inputs(run, representative_inputs(side)), inputs);
  for (std::size_t i = 0; i < run.values.size(); ++i) {
    const LinkedValue& value = run.values[i];
    std::vector<std::string> keys = {saved_as[i].empty() ? *value.name : saved_as[i]};
    used.insert(keys.front());
    if (value.role == ValueRole::kInput) continue;
    if (value.value && !keys.front().starts_with("instruction_")) {
      // An archive from the float model has the value under its name before quantization.
      keys.push_back(graph->values[*value.value].name);
      keys.push_back(graph->values[before_quantization(*graph, *value.value)].name);
    }
    std::optional<Tensor> expected;
    for (auto key = keys.begin(); key != keys.end() && !expected; ++key)
      expected = archive.find(*used.insert(*key).first);
    if (expected) {
      pairer.pair_plain(run, value, *expected);
    } else {
      // An archive may hold only some layers, but that excuses no NaN in a result.
      pairer.leave(value, value.name ? "the archive does not have it" : why_unnamed(run),
                   value.role == ValueRole::kResult && stats_of(*value.tensor).nan_count > 0);
    }
  }
  for (const std::string& key : archive.keys()) {
    if (!used.contains(key))
      pairer.leave_theirs(key, "only the archive has it: it is inside a delegate, a view, or unnamed here");
  }
  return pairer.finish();
}

Pairing pair_with_dump(const ValueSide& side, const ValueSide& other) {
  DumpPairer runs(side, other);
  // A run is paired with the same repeat of the same test case, since a model can keep state.
  const bool names_methods = std::ranges::any_of(
      other.runs, [&](const RunValues& run) { return run.block->method == side.runs.front().block->method; });
  const auto key_of = [&](const RunValues& run) {
    return std::pair(names_methods ? run.block->method : std::nullopt, run.test_case.value_or(0));
  };
  std::map<std::pair<std::optional<std::string>, int>, std::deque<const RunValues*>> waiting;
  for (const RunValues& run : other.runs) waiting[key_of(run)].push_back(&run);
  std::vector<const RunValues*> unpaired;
  for (const RunValues& run : side.runs) {
    std::deque<const RunValues*>& partners = waiting[key_of(run)];
    if (partners.empty()) {
      unpaired.push_back(&run);
      continue;
    }
    runs.pair_runs(run, *partners.front());
    partners.pop_front();
  }
  if (unpaired.size() == side.runs.size()) {
    runs.pairer().warn_of_inputs("they ran no test case in common");
    runs.pair_runs(side.runs.front(), other.runs.front());
    unpaired.erase(unpaired.begin());
  }
  for (const RunValues* run : unpaired)
    runs.pairer().leave_theirs(fmt::format("run {}", run->run.number), "the other side has no such run");
  return runs.pairer().finish();
}

}  // namespace etinspect
