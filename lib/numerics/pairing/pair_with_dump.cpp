// Pairs the logged values of two ETDumps: first their runs, by method and input, and then the values of each
// pair of runs. `side` and "our" are the build under test; `other` and "their" are the reference.
//
// A method's results (`kResult`) are paired by position, and its instructions' outputs
// (`kOutput`) through the graphs. One value of a graph may be logged in several forms: as floats,
// quantized, and dequantized again.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "numerics/pairing/pairing.h"
#include "numerics/pairing/pairing_builder.h"
#include "numerics/pairing/value_matching.h"
#include "numerics/quantization.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// A value of the graph before any quantization, and which iteration of a loop logged it.
using ValueInLoop = std::pair<ValueId, int>;

/// Counts how often a run has logged each value.
class ValueCounter {
 public:
  ValueInLoop next(const Graph& graph, ValueId value) {
    return {before_quantization(graph, value), seen_[value]++};
  }

 private:
  std::map<ValueId, int> seen_;
};

/// A key for the form in which `value` was logged: the quantize and dequantize steps that led to it.
std::string form_of(const Graph& graph, const LinkedValue& value) {
  return quantization_steps(graph, stored_value(graph, value.value.value_or(0), value));
}

/// Pairs the values of one run with those of the other side's run.
class RunPairer {
 public:
  /// `match` is null unless both have a graph.
  RunPairer(PairingBuilder& builder, const RunValues& run, const RunValues& other, const ValueMatch* match)
      : builder_(builder), run_(run), other_(other), match_(match) {
    ValueCounter occurrences;
    for (const LinkedValue& value : other.values) {
      if (value.role == ValueRole::kResult) their_results_.emplace(value.index, &value);
      if (value.role == ValueRole::kOutput && value.value && match != nullptr)
        their_forms_[occurrences.next(*other.graph(), *value.value)].push_back(&value);
    }
  }

  void pair() {
    for (const LinkedValue& value : run_.values) {
      if (value.role == ValueRole::kResult) pair_result(value);
      if (value.role == ValueRole::kOutput) pair_output(value);
    }
    for (const auto& [occurrence, forms] : their_forms_) {
      if (!used_.contains(occurrence))
        builder_.add_unmatched(forms.front()->name.value_or(""), "only the --against recording logged it");
    }
    for (const auto& [index, result] : their_results_)
      builder_.add_unmatched(result->name.value_or(""), "only the --against recording logged it", true);
  }

 private:
  void pair_result(const LinkedValue& value) {
    const auto found = their_results_.extract(value.index);
    if (found.empty())
      return builder_.add_unmatched(value, "the --against recording has no such result", true);
    builder_.pair(run_, value, operand_of(other_, *found.mapped()));
  }

  void pair_output(const LinkedValue& value) {
    if (match_ == nullptr || !value.value)
      return builder_.add_unmatched(
          value, why_unnamed(match_ == nullptr && run_.graph() != nullptr ? other_ : run_));
    const auto [own, iteration] = occurrences_.next(*run_.graph(), *value.value);
    const std::optional<ValueId> partner = (*match_)[own];
    if (!partner)
      return builder_.add_unmatched(value, "the other build is not known to compute the same value");
    if (const auto found = their_forms_.find({*partner, iteration}); found != their_forms_.end()) {
      used_.insert(found->first);
      return builder_.pair(run_, value, operand_of(other_, closest_form(value, found->second)));
    }
    if (const std::optional<Tensor> input = their_float_input(*partner))
      return builder_.pair(run_, value, Operand{*input});
    builder_.add_unmatched(value,
                           "the --against recording did not log it; it is inside a delegate or fused there");
  }

  /// The form that is quantized in the same way as `value`. Otherwise the first, which is the most precise.
  [[nodiscard]] const LinkedValue& closest_form(const LinkedValue& value,
                                                const std::vector<const LinkedValue*>& forms) const {
    if (forms.size() == 1) return *forms.front();
    const std::string own = form_of(*run_.graph(), value);
    const auto same_form = std::ranges::find(
        forms, own, [&](const LinkedValue* each) { return form_of(*other_.graph(), *each); });
    return same_form != forms.end() ? **same_form : *forms.front();
  }

  /// The other side's float input, if `value` is one of its method's inputs and is known. Our quantized form
  /// of that input is compared with it.
  [[nodiscard]] std::optional<Tensor> their_float_input(ValueId value) const {
    const std::vector<ValueId>& ids = other_.graph()->user_inputs;
    const auto position = static_cast<std::size_t>(std::ranges::find(ids, value) - ids.begin());
    if (position == ids.size()) return std::nullopt;
    const TensorList inputs = known_inputs(other_);
    const std::optional<Tensor> input = position < inputs.size() ? inputs[position] : std::nullopt;
    return input && is_floating(input->layout().dtype) ? input : std::nullopt;
  }

  PairingBuilder& builder_;
  const RunValues& run_;
  const RunValues& other_;
  const ValueMatch* match_;
  /// The other side's results that are not paired yet, by their index.
  std::map<std::size_t, const LinkedValue*> their_results_;
  /// The forms in which the other side logged each value, in the order logged.
  std::map<ValueInLoop, std::vector<const LinkedValue*>> their_forms_;
  ValueCounter occurrences_;
  std::set<ValueInLoop> used_;
};

/// Gives each run a number for its input, which is the same on both sides for the same input.
class InputNumbers {
 public:
  InputNumbers(const ValueSide& side, const ValueSide& other)
      : are_named_(side.runs.front().input && other.runs.front().input &&
                   side.runs.size() + other.runs.size() > 2) {
    for (const RunValues& run : other.runs) {
      if (!run.input) continue;
      by_name_.emplace(run.input->name, &run);
      by_digest_.emplace(run.input->digest, &run);
    }
  }

  /// The run's number if it has an input file, and otherwise its bundled test case. The other side's
  /// runs define the numbering.
  [[nodiscard]] static int of_theirs(const RunValues& run) {
    return run.input ? static_cast<int>(run.run.number) : run.test_case.value_or(0);
  }

  /// The number of the other side's run that has the same input file as our `run`, or -1 if none has. Files
  /// are matched by content before name, since one may have been renamed. Without files to match, our run is
  /// numbered in the same way as theirs.
  [[nodiscard]] int of_ours(const RunValues& run) const {
    if (!are_named_ || !run.input) return of_theirs(run);
    const auto namesake = by_name_.find(run.input->name);
    const auto same_content = by_digest_.find(run.input->digest);
    const bool has_namesake = namesake != by_name_.end();
    if (same_content != by_digest_.end() &&
        !(has_namesake && digest_of(*namesake->second) == run.input->digest))
      return of_theirs(*same_content->second);
    return has_namesake ? of_theirs(*namesake->second) : -1;
  }

  [[nodiscard]] static std::string digest_of(const RunValues& run) {
    return run.input ? run.input->digest : "";
  }

 private:
  /// Whether runs are matched by input file: both sides have input files, and one has more than a single run.
  bool are_named_;
  std::map<std::string, const RunValues*> by_name_;
  std::map<std::string, const RunValues*> by_digest_;
};

class DumpPairer {
 public:
  DumpPairer(const ValueSide& side, const ValueSide& other)
      : builder_(side, other.name()),
        side_(side),
        other_(other),
        numbers_(side, other),
        own_inputs_(representative_inputs(side)),
        other_inputs_(representative_inputs(other)),
        names_methods_(std::ranges::any_of(other.runs, [&](const RunValues& run) {
          return run.block->method == side.runs.front().block->method;
        })) {
    builder_.add_side(other);
  }

  /// Pairs our nth run of a method on an input with their nth, since a model can keep state between runs.
  Pairing pair() {
    for (const RunValues& run : other_.runs)
      waiting_[key_of(run, InputNumbers::of_theirs(run))].push_back(&run);
    std::vector<const RunValues*> unpaired;
    for (const RunValues& run : side_.runs) {
      std::deque<const RunValues*>& partners = waiting_[our_key(run)];
      if (partners.empty()) {
        unpaired.push_back(&run);
      } else {
        pair_with_next(run, partners);
      }
    }
    // If no runs share an input, compare the first run of each side anyway, and note that the inputs differ.
    if (last_pairs_.empty()) {
      const RunValues& first = other_.runs.front();
      builder_.note_different_inputs(side_.runs.front(), "they have no input or test case in common");
      pair_with_next(side_.runs.front(), waiting_[key_of(first, InputNumbers::of_theirs(first))]);
      unpaired.erase(unpaired.begin());
    }
    // A run without a partner keeps a gate from passing, unless it only repeats the results of a paired run.
    for (const RunValues* run : unpaired) {
      builder_.add_unmatched(name_of(*run), "the --against recording has no such run",
                             needs_comparing(*run, last_pairs_[our_key(*run)].first));
    }
    for (const auto& [key, left] : waiting_) {
      for (const RunValues* run : left) {
        if (needs_comparing(*run, last_pairs_[key].second))
          builder_.add_unmatched(name_of(*run), "only the --against recording has such a run", true);
      }
    }
    return builder_.finish();
  }

 private:
  /// A method and an input.
  using Key = std::pair<std::optional<std::string>, int>;

  [[nodiscard]] Key key_of(const RunValues& run, int input) const {
    return {names_methods_ ? run.block->method : std::nullopt, input};
  }
  [[nodiscard]] Key our_key(const RunValues& run) const { return key_of(run, numbers_.of_ours(run)); }

  void pair_with_next(const RunValues& run, std::deque<const RunValues*>& partners) {
    const RunValues& other = *partners.front();
    partners.pop_front();
    last_pairs_[our_key(run)] = {&run, &other};
    builder_.compare_inputs(run, inputs_or_representative(run, own_inputs_),
                            inputs_or_representative(other, other_inputs_));
    if (other.input) builder_.compare_digests(run, other.input->digest);
    const ValueMatch* match = nullptr;
    if (run.graph() != nullptr && other.graph() != nullptr) {
      const auto [entry, is_new] = matches_.try_emplace({run.graph(), other.graph()});
      if (is_new) entry->second = match_values(*run.graph(), *other.graph());
      match = &entry->second;
    }
    RunPairer(builder_, run, other, match).pair();
  }

  PairingBuilder builder_;
  const ValueSide& side_;
  const ValueSide& other_;
  InputNumbers numbers_;
  TensorList own_inputs_;
  TensorList other_inputs_;
  /// False if the sides call their methods differently, or one does not know its names.
  bool names_methods_;
  /// The other side's runs that have no partner yet.
  std::map<Key, std::deque<const RunValues*>> waiting_;
  /// For each key, the latest pair of runs: ours, then theirs.
  std::map<Key, std::pair<const RunValues*, const RunValues*>> last_pairs_;
  std::map<std::pair<const Graph*, const Graph*>, ValueMatch> matches_;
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
  return DumpPairer(side, other).pair();
}

}  // namespace etinspect
