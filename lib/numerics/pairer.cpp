#include "numerics/pairer.h"

#include <algorithm>

#include "base/error.h"
#include "numerics/origins.h"

namespace etinspect {

Pairer::Pairer(const ValueSide& side, std::string against) : side_(side), pairing_{std::move(against)} {
  admit(side);
}

void Pairer::admit(const ValueSide& side) {
  const Health& health = side.profile.health;
  if (health.record.state == FileFit::State::kMismatch) fail("{}", health.record.complaint);
  require_data(side.profile, side.runs);
  pairing_.has_failed_run |= !health.failed_runs.empty();
  pairing_.warnings.add_all(warnings_of(side.profile, side.runs));
  if (pairing_.unmeasured.empty()) pairing_.unmeasured = why_unmeasured(side.profile, side.runs);
}

std::optional<Operand> operand_of(const RunValues& run, const LinkedValue& value) {
  Operand result{*value.tensor};
  if (!value.value || is_floating(value.layout.dtype) || !is_quantized(*run.graph(), *value.value))
    return result;
  result.quantization = quantization_of(*run.graph(), *value.value);
  return result.quantization ? std::optional(result) : std::nullopt;
}

void Pairer::pair(const RunValues& run, const LinkedValue& value, const std::optional<Operand>& expected) {
  const std::optional<Operand> actual = operand_of(run, value);
  if (!actual || !expected)
    return leave(value, "its quantization parameters are tensors, which the graph does not hold",
                 value.role == ValueRole::kResult);
  pairing_.pairs.push_back({&run, &value, *actual, *expected});
}

void Pairer::pair_plain(const RunValues& run, const LinkedValue& value, const Tensor& expected) {
  const std::optional<Operand> actual = operand_of(run, value);
  if (expected.layout().dtype != value.layout.dtype) return pair(run, value, Operand{expected});
  const std::optional<Quantization> quantization = actual ? actual->quantization : std::nullopt;
  pairing_.pairs.push_back({&run, &value, {*value.tensor, quantization}, {expected, quantization}});
}

void Pairer::leave(const LinkedValue& value, std::string reason, bool is_needed) {
  pairing_.unmatched.push_back(
      {&value, value.name.value_or(fmt::format("instruction {}", value.instruction.value_or(0))),
       std::move(reason), is_needed});
}
void Pairer::leave_theirs(std::string name, std::string reason, bool is_needed) {
  pairing_.unmatched.push_back({nullptr, std::move(name), std::move(reason), is_needed});
}

void Pairer::warn_of_inputs(std::string_view sign) {
  pairing_.warnings.add(
      warning::kDifferentInputs,
      fmt::format("{} and {} seem to have had different inputs: {}", side_.name(), pairing_.against, sign));
}

void Pairer::compare_inputs(const TensorList& ours, const TensorList& theirs) {
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    // A quantized build takes integers where the float one takes floats.
    if (!ours[i] || !theirs[i] || ours[i]->layout().dtype != theirs[i]->layout().dtype) continue;
    if (!measure({*ours[i]}, {*theirs[i]}, {.absolute = 0}).within_tolerances)
      warn_of_inputs(fmt::format("input {} differs", i));
  }
}

Pairing Pairer::finish() {
  if (!pairing_.pairs.empty()) return std::move(pairing_);
  const std::string example =
      pairing_.unmatched.empty() ? "it logged no results"
                                 : pairing_.unmatched.front().name + ": " + pairing_.unmatched.front().reason;
  fail("{}: no value matches one in {} ({})", side_.name(), pairing_.against, example);
}

TensorList logged_inputs(const RunValues& run) {
  if (run.graph() == nullptr) return {};
  TensorList inputs;
  for (const ValueId input : run.graph()->user_inputs) {
    const auto logged = std::ranges::find(run.values, input, &LinkedValue::value);
    inputs.push_back(logged == run.values.end() ? std::nullopt : logged->tensor);
  }
  return inputs;
}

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

std::string why_unnamed(const RunValues& run) {
  return run.graph() == nullptr ? "without --etrecord and one known method it has no name"
                                : "it cannot be told which node made it";
}

}  // namespace etinspect
