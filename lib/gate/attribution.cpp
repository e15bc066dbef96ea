#include "gate/attribution.h"

#include <algorithm>
#include <set>

#include "ops/operators.h"

namespace etinspect {
namespace {

/// Nodes that cost nothing of their own inside a delegate.
bool is_free(const Node& node, const Graph* graph) {
  return may_vanish(node) || is_quantization(node) || (graph != nullptr && is_constant(*graph, node));
}

/// Why some of the subject's time in `block` is counted under another key, if it is.
std::string find_hidden(const Profile& profile, const Block& block, By by, const std::string& subject,
                        const std::set<const Node*>& measured) {
  const auto is_missing = [&](const Node& node) {
    return belongs_to(node, by, subject) && !measured.contains(&node);
  };

  std::set<std::string_view> unlinked_kernels;
  for (const Row& row : block.rows) {
    if (row.kind == Kind::kKernel && row.symbol.link == Link::kNone) unlinked_kernels.insert(row.event->name);
    if (row.kind != Kind::kDelegate) continue;
    const std::string backend = row.backend.value_or("a delegate");
    if (row.symbol.nodes.empty()) return "the nodes inside " + backend + " are not known";
    for (const Node* node : row.symbol.nodes) {
      const bool is_named_directly = by == By::kOp;
      if (!is_missing(*node) || (is_free(*node, row.symbol.graph) && !is_named_directly)) continue;
      return row.is_opaque() ? "it is inside " + backend + ", which is opaque"
                             : backend + " does not time " + node->name + " on its own";
    }
  }
  for (const Method& method : profile.record->methods) {
    if (block.symbols != nullptr && block.symbols != &method) continue;
    for (const Node& node : method.graph.nodes) {
      // Outside control flow a node that does work ran somewhere, whatever a pass renamed it to.
      const bool ran = node.subgraph == 0 && node.bodies.empty() && !is_free(node, &method.graph);
      const auto may_be_it = [&](std::string_view kernel) { return ran || may_replace_op(kernel, node.op); };
      if (is_missing(node) && std::ranges::any_of(unlinked_kernels, may_be_it))
        return "an unlinked kernel may be " + node.name;
    }
  }
  return {};
}

}  // namespace

bool belongs_to(const Node& node, By by, const std::string& subject) {
  return by == By::kOp ? node.op == subject : node.module && is_within(*node.module, subject);
}

Attribution attribute(const Profile& profile, const Group& group, By by, const std::string& subject) {
  Attribution result;
  std::set<const Node*> measured;
  for (const Work& work : group.work) {
    const Key key = key_of(work, {by});
    const Symbol& symbol = *work.place.symbol;
    const bool is_delegated = work.role == Role::kOpaque || work.role == Role::kRemainder;
    if (by == By::kBackend && is_delegated && !work.place.backend && subject != kNotDelegatedKey &&
        subject != kRuntimeKey)
      result.hidden_by = "a delegate's backend is unknown; --etrecord names it";
    if (work.role == Role::kUnprofiled) result.hidden_by = "the dump has no operator events";
    const bool is_whole_model = by == By::kModule && subject.empty() && work.role != Role::kRuntime;
    if (is_whole_model ||
        (by == By::kModule ? key.is_symbol && is_within(key.text, subject) : key.text == subject)) {
      result.ticks += work.mean;
      measured.insert(work.row().symbol.nodes.begin(), work.row().symbol.nodes.end());
    } else if (by == By::kModule && symbol.has_outer_module() &&
               is_within(subject, symbol.module.value_or(""))) {
      result.doubtful_ticks += work.mean;
    }
  }
  for (const Block* block : group.blocks) {
    if (by != By::kBackend && result.hidden_by.empty())
      result.hidden_by = find_hidden(profile, *block, by, subject, measured);
  }
  return result;
}

}  // namespace etinspect
