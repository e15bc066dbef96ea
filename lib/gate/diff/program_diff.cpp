#include "gate/diff/program_diff.h"

#include <algorithm>
#include <map>

#include "program/file_parts.h"
#include "program/program_totals.h"

namespace etinspect {
namespace {

/// Collects figures by method and measure, in order of first appearance.
class ChangeList {
 public:
  using Side = std::optional<double> Comparison::*;

  void set(Side side, const std::string& measure, const std::optional<std::string>& method, Unit unit,
           std::optional<std::uint64_t> value) {
    const auto [entry, is_new] = positions_.try_emplace({method, measure}, changes_.size());
    if (is_new) changes_.push_back({measure, method, unit});
    if (value) changes_[entry->second].figures.*side = static_cast<double>(*value);
  }

  std::vector<ProgramChange> take() { return std::move(changes_); }

 private:
  std::map<std::pair<std::optional<std::string>, std::string>, std::size_t> positions_;
  std::vector<ProgramChange> changes_;
};

}  // namespace

Outcome ProgramChange::outcome(double threshold) const {
  if (figures.base.has_value() != figures.changed.has_value()) return Outcome::kUndecided;
  return figures.change() > threshold ? Outcome::kFailed : Outcome::kPassed;
}

Outcome ProgramDiff::outcome(double threshold) const {
  Outcome worst = Outcome::kPassed;
  for (const ProgramChange& total : totals) worst = worse_of(worst, total.outcome(threshold));
  return worst;
}

ProgramDiff diff_programs(const Program& base, const Program& changed) {
  ChangeList totals;
  ChangeList calls;
  bool has_macs_in_loop = false;
  const bool has_external = external_bytes(base) + external_bytes(changed) > 0;
  for (const auto& [program, side] :
       {std::pair{&base, &Comparison::base}, {&changed, &Comparison::changed}}) {
    const ProgramTotals of = totals_of(*program);
    totals.set(side, "file_bytes", std::nullopt, Unit::kBytes, of.file_bytes);
    if (has_external)
      totals.set(side, "external_bytes", std::nullopt, Unit::kBytes, external_bytes(*program));
    for (const MethodTotals& each : of.methods) {
      totals.set(side, "planned_bytes", each.method->name, Unit::kBytes, each.planned_bytes);
      totals.set(side, "partitions", each.method->name, Unit::kCount, each.partitions);
      totals.set(side, "kernel_calls", each.method->name, Unit::kCount, each.kernel_calls);
      totals.set(side, "macs", each.method->name, Unit::kCount, each.cost.macs);
      has_macs_in_loop |= each.repeats_macs;
    }
    for (const OperatorTotals& each : operator_totals_of(*program))
      calls.set(side, each.key, each.method->name, Unit::kCount, each.calls);
  }
  ProgramDiff diff{totals.take(), calls.take(), has_macs_in_loop};
  std::ranges::stable_sort(diff.calls, std::greater(), [](auto& call) { return call.figures.delta(); });
  return diff;
}

}  // namespace etinspect
