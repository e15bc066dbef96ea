#include <fmt/format.h>
#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "numerics/origins.h"
#include "numerics/pairer.h"
#include "numerics/pairing.h"

namespace etinspect {
namespace {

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
      : pairer_(side, other.name()),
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
        pairer_.pair(run, value, operand_of(other, *found));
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

}  // namespace

bool is_same_recording(const ValueSide& side, const ValueSide& other) {
  const auto bytes_of = [](const Dump& dump) { return dump.bytes.view(); };
  return std::ranges::equal(side.profile.timings->dumps, other.profile.timings->dumps, {}, bytes_of,
                            bytes_of) &&
         std::ranges::equal(side.runs, other.runs, [](const RunValues& a, const RunValues& b) {
           return a.run.run->index == b.run.run->index &&
                  std::ranges::equal(a.values, b.values, has_same_bytes);
         });
}

Pairing pair_with_dump(const ValueSide& side, const ValueSide& other) {
  DumpPairer runs(side, other);
  // A run is paired with the same repeat of the same test case, since a model can keep state.
  const bool names_methods = std::ranges::any_of(
      other.runs, [&](const RunValues& run) { return run.block->method == side.runs.front().block->method; });
  const auto key_of = [&](const RunValues& run) {
    return std::pair(names_methods ? run.block->method : std::nullopt, run.test_case.value_or(0));
  };
  using Key = std::pair<std::optional<std::string>, int>;
  std::map<Key, std::deque<const RunValues*>> waiting;
  for (const RunValues& run : other.runs) waiting[key_of(run)].push_back(&run);
  std::map<Key, std::pair<const RunValues*, const RunValues*>> last_pair;
  std::vector<const RunValues*> unpaired;
  const auto pair = [&](const RunValues& run, std::deque<const RunValues*>& partners) {
    runs.pair_runs(run, *partners.front());
    last_pair[key_of(run)] = {&run, partners.front()};
    partners.pop_front();
  };
  for (const RunValues& run : side.runs) {
    std::deque<const RunValues*>& partners = waiting[key_of(run)];
    if (partners.empty()) {
      unpaired.push_back(&run);
    } else {
      pair(run, partners);
    }
  }
  if (last_pair.empty()) {
    runs.pairer().warn_of_inputs("they ran no test case in common");
    pair(side.runs.front(), waiting[key_of(other.runs.front())]);
    unpaired.erase(unpaired.begin());
  }
  for (const RunValues* run : unpaired) {
    const RunValues* compared = last_pair[key_of(*run)].first;
    runs.pairer().leave_theirs(fmt::format("run {}", run->run.number), "the other side has no such run",
                               needs_comparing(*run, compared));
  }
  for (const auto& [key, left] : waiting) {
    const RunValues* compared = last_pair[key].second;
    for (const RunValues* run : left) {
      if (needs_comparing(*run, compared))
        runs.pairer().leave_theirs(fmt::format("run {}", run->run.number),
                                   "only the other side has such a run", true);
    }
  }
  return runs.pairer().finish();
}

}  // namespace etinspect
