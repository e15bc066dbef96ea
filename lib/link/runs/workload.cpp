#include "link/runs/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

template <typename Value>
std::optional<Value> agreed_condition(const Timings& timings, std::optional<Value> Conditions::*condition) {
  std::optional<Value> agreed;
  for (const Dump& dump : timings.dumps) {
    if (!dump.recording || !(dump.recording->conditions.*condition)) continue;
    if (agreed && agreed != dump.recording->conditions.*condition) return std::nullopt;
    agreed = dump.recording->conditions.*condition;
  }
  return agreed;
}

}  // namespace

std::optional<Conditions> conditions_of(const Timings& timings) {
  if (std::ranges::none_of(timings.dumps, [](const Dump& dump) { return dump.recording != nullptr; }))
    return std::nullopt;
  Conditions conditions;
  conditions.executorch = agreed_condition(timings, &Conditions::executorch);
  conditions.machine = agreed_condition(timings, &Conditions::machine);
  conditions.threads = agreed_condition(timings, &Conditions::threads);
  return conditions;
}

std::vector<InputShapes> distinct_shapes(const std::vector<SelectedRun>& runs) {
  std::vector<InputShapes> distinct;
  std::set<InputShapes> seen;
  for (const SelectedRun& run : runs) {
    if (run.recorded == nullptr || !run.recorded->shapes) return {};
    if (seen.insert(*run.recorded->shapes).second) distinct.push_back(*run.recorded->shapes);
  }
  return distinct;
}

std::optional<InputShapes> common_shapes(const std::vector<SelectedRun>& runs) {
  std::vector<InputShapes> distinct = distinct_shapes(runs);
  if (distinct.size() != 1) return std::nullopt;
  return std::move(distinct.front());
}

}  // namespace etinspect
