#include "gate/budget/attribution.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/lists.h"
#include "base/text.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// Whether the names of two dotted paths agree as far as both go.
bool paths_agree(const std::vector<std::string_view>& pattern, const std::vector<std::string_view>& path) {
  const std::size_t depth = std::min(pattern.size(), path.size());
  return std::ranges::equal(std::span(pattern).first(depth), std::span(path).first(depth),
                            [](std::string_view wanted, std::string_view name) {
                              return wanted == name || (wanted == "*" && all_digits(name));
                            });
}

class Attributor {
 public:
  Attributor(const Profile& profile, const Subject& subject) : profile_(profile), subject_(subject) {}

  Attribution attribute(const Group& group, const std::set<const Row*>& left_out) {
    std::vector<const Work*> others;
    for (const Work& work : group.runtime().work) {
      if (!left_out.empty() && left_out.contains(&call_around(work.parts.front()))) continue;
      if (!subject_.owns(work)) {
        others.push_back(&work);
        continue;
      }
      result_.add_own(work);
      measured_.insert(work.location().nodes.begin(), work.location().nodes.end());
    }
    for (const Work* work : others) {
      if (const std::string reason = why_it_may_hold_subject(*work); !reason.empty())
        result_.add_possible(*work, reason);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_untimed_node_of_subject(const Node& node) const {
    return subject_.covers(node) && !measured_.contains(&node);
  }

  /// Why some of `work` may be the subject's; empty if none can be.
  std::string why_it_may_hold_subject(const Work& work) {
    if (work.role == Role::kUnprofiled) return "the dump has no operator events";
    if (work.role == Role::kRuntime || work.role == Role::kApplication) return {};
    const bool is_delegated = work.role != Role::kKernel;
    if (subject_.by == By::kBackend) {
      const bool may_be_it = is_delegated && !work.backend() && subject_.name != kNotDelegatedKey &&
                             subject_.name != kRuntimeKey;
      return may_be_it ? "a delegate's backend is unknown; --etrecord or --pte names it" : "";
    }
    const Location& location = *work.nearest_location;
    if (subject_.by == By::kModule && location.has_outer_module() &&
        (location.module.value_or("").empty() ||
         paths_agree(split(subject_.name, '.'), split(*location.module, '.'))))
      return std::string(kOuterModuleAdvice);
    if (is_delegated) return hidden_in_call(work);
    return location.nodes.empty() && work.main_row().kind == Kind::kKernel ? hidden_in_kernel(work) : "";
  }

  /// If no event of a delegate call names one of the subject's nodes, any kernel of that call may have
  /// absorbed it.
  std::string hidden_in_call(const Work& work) {
    const Row* call = &call_around(work.parts.front());
    const auto [entry, is_new] = reasons_by_call_.try_emplace(call);
    if (!is_new) return entry->second;
    const std::string backend = call->location.backend.value_or("a delegate");
    if (call->location.nodes.empty()) return entry->second = "the nodes inside " + backend + " are not known";
    for (const Node* node : call->location.nodes) {
      if (!is_untimed_node_of_subject(*node) ||
          (costs_nothing(*node, call->location.graph) && subject_.by != By::kOp))
        continue;
      return entry->second = work.is_opaque ? "it is inside " + backend + ", which is opaque"
                                            : backend + " does not time " + node->name + " on its own";
    }
    return {};
  }

  /// Why `work`, a kernel that is linked to no node, may be one of the subject's nodes; empty if it cannot.
  std::string hidden_in_kernel(const Work& work) {
    if (!profile_.record) return {};
    const std::string& kernel = work.main_row().event->name;
    const auto [entry, is_new] = reasons_by_kernel_.try_emplace(kernel);
    if (!is_new) return entry->second;
    const Method* known = work.parts.front().block->symbols;
    for (const Method& method : profile_.record->methods) {
      if (known != nullptr && known != &method) continue;
      for (const Node& node : method.graph.nodes) {
        // Outside control flow a node that does work ran somewhere, whatever a pass renamed it to.
        const bool ran = node.subgraph == 0 && node.bodies.empty() && !costs_nothing(node, &method.graph);
        if (is_untimed_node_of_subject(node) && (ran || may_replace_op(kernel, node.op)))
          return entry->second = "an unlinked kernel may be " + node.name;
      }
    }
    return {};
  }

  const Profile& profile_;
  const Subject& subject_;
  std::set<const Node*> measured_;
  std::map<const Row*, std::string> reasons_by_call_;
  std::map<std::string_view, std::string> reasons_by_kernel_;
  Attribution result_;
};

}  // namespace

bool Subject::covers(std::string_view key) const {
  if (by == By::kBackend) return key == name;
  if (by == By::kOp) return key == name || (contains(name, ".") && key.substr(0, key.rfind('.')) == name);
  if (!contains(name, "*")) return is_within(key, name);
  const std::vector<std::string_view> pattern = split(name, '.');
  const std::vector<std::string_view> path = split(key, '.');
  return path.size() >= pattern.size() && paths_agree(pattern, path);
}

bool Subject::covers(const Node& node) const {
  return by == By::kOp ? covers(node.op) : node.module && covers(*node.module);
}

bool Subject::owns(const Work& work) const {
  if (by == By::kModule && name.empty()) return work.role != Role::kRuntime;
  const Key key = key_of(work, {by});
  return (key.is_symbol || by == By::kBackend) && covers(key.text);
}

void Attribution::add_own(const Work& work) {
  for (TimeSum* sum : {&least, &most}) append(sum->parts, work.parts);
}

void Attribution::add_possible(const Work& work, const std::string& why) {
  append(most.parts, work.parts);
  if (why_uncertain.empty()) why_uncertain = why;
}

Attribution attribute(const Profile& profile, const Group& group, const Subject& subject,
                      const std::set<const Row*>& left_out) {
  return Attributor(profile, subject).attribute(group, left_out);
}

bool costs_nothing(const Node& node, const Graph* graph) {
  return may_vanish(node) || is_quantization(node) || (graph != nullptr && is_constant(*graph, node));
}

}  // namespace etinspect
