#include "gate/budget/budget_names.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

void require_symbol(const Profile& profile, const Rule& rule) {
  const Subject subject = subject_of(rule);
  // An op that ran is known even without an ETRecord, since a .pte names it too.
  const auto runs_it = [&](const Block& block) {
    return std::ranges::any_of(block.rows,
                               [&](const Row& row) { return row.op() && subject.covers(*row.op()); });
  };
  if (rule.measure == Measure::kOp && std::ranges::any_of(profile.blocks, runs_it)) return;
  if (!profile.record) fail("a rule about the {} '{}' needs --etrecord", name_of(rule.measure), rule.subject);
  std::set<std::string> known;
  bool lacks_modules = false;
  for (const Method& method : profile.record->methods) {
    lacks_modules |=
        rule.measure == Measure::kModule && std::ranges::any_of(method.graph.nodes, &Node::module_is_outer);
    for (const Node& node : method.graph.nodes) {
      if (subject.covers(node)) return;
      if (rule.measure == Measure::kOp) known.insert(node.op);
    }
    for (const auto& [module, class_name] : method.graph.module_classes) {
      if (rule.measure == Measure::kModule) known.insert(module);
      if (rule.measure == Measure::kModule) known.emplace(parent_module(module));
    }
  }
  fail("{} has no {} '{}'{}", profile.record->name, name_of(rule.measure), rule.subject,
       lacks_modules ? fmt::format("; {}", kOuterModuleAdvice)
                     : suggestion(rule.subject, {known.begin(), known.end()}));
}

/// Fails if `name` looks like a misspelt backend id. An unused backend takes no time, so a misspelt
/// one would pass any maximum.
void refuse_misspelt_backend(const Profile& profile, const std::string& name) {
  if (find_backend(name, {}) != nullptr || name == kNotDelegatedKey || name == kRuntimeKey) return;
  std::set<std::string> used = profile.backends();
  if (used.contains(name)) return;
  const auto stem = [](const std::string& id) { return std::string(before(lower(id), "backend")); };
  for (const std::string& each : used) {
    // Only the parts before "Backend" are compared, or every id would be near every other.
    const bool is_near = stem(each).starts_with(stem(name)) || !suggestion(stem(name), {stem(each)}).empty();
    if (is_near) fail("no backend '{}' ran; did you mean '{}'?", name, each);
  }
  // Accept any other name that looks like a backend's id, which is a class name such as "XnnpackBackend".
  if (contains(name, "Backend")) return;
  used.emplace(kNotDelegatedKey);
  fail("'{}' is not the id of a backend; this recording has '{}'", name,
       join({used.begin(), used.end()}, "', '"));
}

}  // namespace

Subject subject_of(const Rule& rule) {
  return {rule.measure == Measure::kModule ? By::kModule
          : rule.measure == Measure::kOp   ? By::kOp
                                           : By::kBackend,
          rule.subject};
}

void require_known_subject(const Profile& profile, const Rule& rule) {
  if (rule.measure == Measure::kBackend) refuse_misspelt_backend(profile, rule.subject);
  if (rule.measure == Measure::kModule || rule.measure == Measure::kOp) require_symbol(profile, rule);
}

}  // namespace etinspect
