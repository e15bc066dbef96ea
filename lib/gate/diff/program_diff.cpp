#include "gate/diff/program_diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "gate/diff/method_diff.h"
#include "program/file_parts.h"
#include "program/footprint.h"
#include "program/program_totals.h"

namespace etinspect {
namespace {

constexpr std::string_view kMovedIntoDelegate = "layers moved into a delegate";

ProgramChange change_in(std::string measure, std::optional<std::string> method, Unit unit,
                        std::optional<std::uint64_t> base, std::optional<std::uint64_t> changed) {
  ProgramChange change{std::move(measure), std::move(method), unit};
  if (base) change.figures.base = static_cast<double>(*base);
  if (changed) change.figures.changed = static_cast<double>(*changed);
  return change;
}

/// Weights can move between the .pte and a .ptd, so with a .ptd only the sum is gated.
void add_file_sizes(const Program& base, const Program& changed, ProgramDiff& diff) {
  diff.totals.push_back(
      change_in("file_bytes", std::nullopt, Unit::kBytes, base.pte.bytes, changed.pte.bytes));
  const std::uint64_t base_external = external_bytes(base);
  const std::uint64_t new_external = external_bytes(changed);
  if (weight_file_bytes(base) + weight_file_bytes(changed) == 0) return;
  diff.totals.push_back(change_in("external_bytes", std::nullopt, Unit::kBytes, base_external, new_external));
  for (ProgramChange& part : diff.totals) part.exemption = "total_bytes is gated";
  // A .ptd is larger than its weights, so the files count only if those of both programs are at hand.
  const auto lacks_file = [](const Program& program) {
    return std::ranges::any_of(program.weights, &Weight::is_missing);
  };
  const auto total = [&](const Program& program) {
    return lacks_file(base) || lacks_file(changed) ? program.pte.bytes + external_bytes(program)
                                                   : total_bytes(program);
  };
  diff.totals.push_back(change_in("total_bytes", std::nullopt, Unit::kBytes, total(base), total(changed)));
}

/// One method in one of the programs.
struct MethodSide {
  MethodTotals totals;
  MethodWork work;
};

/// Null stands for the program that lacks the method.
struct MethodSides {
  std::string name;
  std::optional<MethodSide> base;
  std::optional<MethodSide> changed;

  template <typename Figure>
  [[nodiscard]] ProgramChange change(std::string measure, Unit unit, Figure figure) const {
    const auto of = [&](const std::optional<MethodSide>& side) -> std::optional<std::uint64_t> {
      if (!side) return std::nullopt;
      return figure(*side);
    };
    return change_in(std::move(measure), name, unit, of(base), of(changed));
  }
};

/// In order of first appearance.
std::vector<MethodSides> pair_methods(const DescribedProgram& base, const DescribedProgram& changed) {
  std::vector<MethodSides> methods;
  std::map<std::string, std::size_t> positions;
  for (const auto& [program, side] :
       {std::pair{&base, &MethodSides::base}, {&changed, &MethodSides::changed}}) {
    const ProgramTotals totals = totals_of(*program->program);
    for (const MethodTotals& each : totals.methods) {
      const auto [entry, is_new] = positions.try_emplace(each.method->name, methods.size());
      if (is_new) methods.push_back({each.method->name});
      methods[entry->second].*side = MethodSide{each, work_of(*program, *each.method)};
    }
  }
  return methods;
}

/// Returns whether some of its work moved into a delegate.
bool add_method(const MethodSides& method, ProgramDiff& diff) {
  const bool is_in_both = method.base && method.changed;
  MethodDiff moved =
      is_in_both ? diff_method(method.name, method.base->work, method.changed->work) : MethodDiff();
  const bool only_joined = moved.delegated_operators > 0 && moved.placements.empty();
  const auto add = [&](std::string measure, Unit unit, auto figure) -> ProgramChange& {
    return diff.totals.emplace_back(method.change(std::move(measure), unit, figure));
  };
  add("planned_bytes", Unit::kBytes, [](const MethodSide& side) { return side.totals.planned_bytes; });

  // Allow one more partition for each operator that moved into a delegate, since each can be its own.
  ProgramChange& partitions =
      add("partitions", Unit::kCount, [](auto& side) { return side.totals.partitions; });
  if (only_joined && partitions.figures.delta() <= static_cast<double>(moved.delegated_operators))
    partitions.exemption = kMovedIntoDelegate;

  // Allow two more kernel calls for each layer that moved into a delegate, to convert its input and output.
  ProgramChange& kernels =
      add("kernel_calls", Unit::kCount, [](auto& side) { return side.totals.kernel_calls; });
  if (only_joined && kernels.figures.delta() <= 2 * static_cast<double>(moved.delegated_layers))
    kernels.exemption = kMovedIntoDelegate;

  ProgramChange& macs = add("macs", Unit::kCount, [](auto& side) { return side.totals.cost.macs; });
  if (only_joined && !macs.figures.changed && !method.changed->work.opaque_backends.empty())
    macs.exemption = "the delegate that took the layers cannot be read";

  const bool is_base_incomplete = is_in_both && !method.base->work.opaque_backends.empty();
  if (is_in_both && (!macs.figures.base || !macs.figures.changed)) {
    add("known_macs", Unit::kCount, [](auto& side) { return side.totals.known_macs; }).is_base_incomplete =
        is_base_incomplete;
  }
  add("float_macs", Unit::kCount, [](auto& side) {
    return side.work.contents.float_macs();
  }).is_base_incomplete = is_base_incomplete;

  diff.has_macs_in_loop |= (method.base && method.base->totals.repeats_macs) ||
                           (method.changed && method.changed->totals.repeats_macs);
  append(diff.layers, std::move(moved.layers));
  append(diff.placements, std::move(moved.placements));
  return moved.delegated_operators > 0;
}

/// A delegate packs a copy of the weights that a kernel reads from the file, so delegating raises the heap.
ProgramChange change_in_heap(const Program& base, const Program& changed, bool work_was_delegated) {
  const Footprint before = footprint_of(base);
  const Footprint after = footprint_of(changed);
  ProgramChange heap =
      change_in("heap_bytes", std::nullopt, Unit::kBytes, before.heap_bytes(), after.heap_bytes());
  if (work_was_delegated) heap.exemption = kMovedIntoDelegate;
  std::set<std::string> uncounted(before.unknown.begin(), before.unknown.end());
  uncounted.insert(after.unknown.begin(), after.unknown.end());
  heap.uncounted_backends.assign(uncounted.begin(), uncounted.end());
  heap.is_base_incomplete = !before.unknown.empty();
  return heap;
}

std::vector<ProgramChange> changes_in_calls(const Program& base, const Program& changed) {
  std::vector<ProgramChange> calls;
  std::map<std::pair<std::string, std::string>, std::size_t> positions;
  for (const auto& [program, side] :
       {std::pair{&base, &Comparison::base}, {&changed, &Comparison::changed}}) {
    for (const OperatorTotals& each : operator_totals_of(*program)) {
      const auto [entry, is_new] = positions.try_emplace({each.method->name, each.key}, calls.size());
      if (is_new) calls.push_back({each.key, each.method->name});
      calls[entry->second].figures.*side = static_cast<double>(each.calls);
    }
  }
  std::ranges::stable_sort(calls, std::greater(), [](auto& call) { return call.figures.delta(); });
  return calls;
}

}  // namespace

Outcome ProgramChange::outcome(double threshold) const {
  if (!exemption.empty()) return Outcome::kPassed;
  if (figures.base.has_value() != figures.changed.has_value()) return Outcome::kUndecided;
  if (figures.change() <= threshold) return Outcome::kPassed;
  return is_base_incomplete ? Outcome::kUndecided : Outcome::kFailed;
}

Outcome ProgramDiff::outcome(double threshold) const {
  Outcome worst = Outcome::kPassed;
  for (const ProgramChange& total : totals) worst = worse_of(worst, total.outcome(threshold));
  for (const PlacementChange& placement : placements) worst = worse_of(worst, placement.outcome);
  return worst;
}

ProgramDiff diff_programs(const DescribedProgram& base, const DescribedProgram& changed) {
  ProgramDiff diff{.calls = changes_in_calls(*base.program, *changed.program)};
  add_file_sizes(*base.program, *changed.program, diff);
  bool work_was_delegated = false;
  for (const MethodSides& method : pair_methods(base, changed))
    work_was_delegated |= add_method(method, diff);
  diff.totals.push_back(change_in_heap(*base.program, *changed.program, work_was_delegated));
  return diff;
}

}  // namespace etinspect
