#include "numerics/pairing/pairing_builder.h"

#include <algorithm>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/text.h"
#include "numerics/quantization.h"
#include "program/state.h"

namespace etinspect {

const InputCheck& Pairing::inputs_of(const RunValues& run) const {
  static const InputCheck kUnchecked;
  const auto found = input_checks.find(&run);
  return found == input_checks.end() ? kUnchecked : found->second;
}

void Pairing::keep_only_results() {
  std::erase_if(pairs, [](const Pair& pair) { return pair.value->role != ValueRole::kResult; });
  std::erase_if(unmatched, [](const Unmatched& each) { return !each.is_needed; });
  if (pairs.empty()) fail("--results: no result matches one in {}", against);
}

PairingBuilder::PairingBuilder(const ValueSide& side, std::string against)
    : side_(side), pairing_{std::move(against), side.profile.program.get()} {
  add_side(side);
  if (pairing_.program != nullptr)
    note_uninitialized_state(*pairing_.program, side.profile.record.get(), pairing_.diagnostics);
}

void PairingBuilder::add_side(const ValueSide& side) {
  const Health& health = side.profile.health;
  if (health.record.state == FileFit::State::kMismatch) fail("{}", health.record.complaint);
  require_data(side.profile, side.runs);

  pairing_.diagnostics.add_all(diagnostics_of(side.profile, side.runs));

  if (pairing_.undecided.empty()) pairing_.undecided = why_unmeasured(side.profile, side.runs);
}

void PairingBuilder::pair(const RunValues& run, const LinkedValue& value,
                          const std::optional<Operand>& expected) {
  const std::optional<Operand> actual = operand_of(run, value);
  if (!actual || !expected)
    return add_unmatched(value, "its quantization parameters are tensors, which the graph does not hold",
                         value.role == ValueRole::kResult);
  pairing_.pairs.push_back({&run, &value, *actual, *expected});
}

void PairingBuilder::pair_with_bare(const RunValues& run, const LinkedValue& value, const Tensor& expected) {
  if (expected.layout().dtype != value.layout.dtype || !value.tensor)
    return pair(run, value, Operand{expected});
  const std::optional<Operand> actual = operand_of(run, value);
  const std::optional<Quantization> quantization = actual ? actual->quantization : std::nullopt;
  pairing_.pairs.push_back({&run, &value, {*value.tensor, quantization}, {expected, quantization}});
}

void PairingBuilder::add_unmatched(const LinkedValue& value, std::string reason, bool is_needed) {
  pairing_.unmatched.push_back(
      {&value, value.name.value_or(fmt::format("instruction {}", value.instruction.value_or(0))),
       std::move(reason), is_needed});
}

void PairingBuilder::add_unmatched(std::string name, std::string reason, bool is_needed) {
  pairing_.unmatched.push_back({nullptr, std::move(name), std::move(reason), is_needed});
}

void PairingBuilder::note_different_inputs(const RunValues& run, std::string_view sign) {
  if (std::exchange(pairing_.input_checks[&run].differ, true)) return;
  const std::string message =
      fmt::format("{} and {} had different inputs: {}", side_.name(), pairing_.against, sign);
  pairing_.diagnostics.add(coded("different-inputs"), message);
  if (pairing_.undecided.empty()) pairing_.undecided = message;
}

void PairingBuilder::compare_inputs(const RunValues& run, const TensorList& ours, const TensorList& theirs) {
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    const std::optional<Tensor>& own = ours[i];
    const std::optional<Tensor>& other = theirs[i];
    if (!own || !other) continue;
    // Skip inputs of different dtypes, since a quantized build may take integers where the float one takes
    // floats. Indexes are compared whether they are int32 or int64.
    const auto is_index = [](DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; };
    const DType dtype = own->layout().dtype;
    if (dtype != other->layout().dtype && !(is_index(dtype) && is_index(other->layout().dtype))) continue;
    pairing_.input_checks[&run].compared.insert(i);
    const Metrics difference = measure({*own}, {*other}, {.absolute = 0});
    if (difference.within_tolerances) continue;
    note_different_inputs(run, difference.problem.empty()
                                   ? fmt::format("input {} differs by up to {:.3g}", i, difference.max_abs)
                                   : fmt::format("input {} has {}", i, difference.problem));
  }
}

void PairingBuilder::compare_digests(const RunValues& run, std::string_view theirs) {
  // The part before the colon lists the kinds of the arrays. Hashes of different kinds are not comparable.
  if (!run.input || before(run.input->digest, ":") != before(theirs, ":")) return;
  if (run.input->digest != theirs)
    return note_different_inputs(run, name_of(run) + " holds other numbers there");
  pairing_.input_checks[&run].all_equal = true;
}

Pairing PairingBuilder::finish() {
  if (!pairing_.pairs.empty()) return std::move(pairing_);
  const std::string example =
      pairing_.unmatched.empty() ? "it logged no results"
                                 : pairing_.unmatched.front().name + ": " + pairing_.unmatched.front().reason;
  fail("{}: no value matches one in {} ({})", side_.name(), pairing_.against, example);
}

TensorList representative_inputs(const ValueSide& side) {
  return side.profile.record ? read_representative_inputs(*side.profile.record) : TensorList();
}

TensorList inputs_or_representative(const RunValues& run, const TensorList& representative) {
  TensorList inputs = known_inputs(run);
  for (std::size_t i = 0; run.test_case == 0 && i < std::min(inputs.size(), representative.size()); ++i) {
    if (!inputs[i]) inputs[i] = representative[i];
  }
  return inputs;
}

bool needs_comparing(const RunValues& run, const RunValues* compared) {
  const auto first = std::ranges::find(run.values, ValueRole::kResult, &LinkedValue::role);
  if (compared == nullptr || first == run.values.end() || !run.is_inference()) return run.is_inference();
  const auto theirs = std::ranges::find(compared->values, ValueRole::kResult, &LinkedValue::role);
  return !std::equal(first, run.values.end(), theirs, compared->values.end(), has_same_bytes);
}

bool has_same_bytes(const LinkedValue& a, const LinkedValue& b) {
  return a.layout.dtype == b.layout.dtype && a.layout.sizes == b.layout.sizes && a.tensor && b.tensor &&
         a.tensor->storage().view() == b.tensor->storage().view();
}

std::string name_of(const RunValues& run) {
  return run.input ? "the input " + run.input->name : fmt::format("run {}", run.run.number);
}

std::string why_unnamed(const RunValues& run) {
  return run.graph() == nullptr ? "without --etrecord and one known method it has no name"
                                : "it is not known which node made it";
}

}  // namespace etinspect
