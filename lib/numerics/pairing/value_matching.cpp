// Two builds of a model differ in their nodes, but each node remembers the call in the author's code that it
// came from. Calls are matched module by module:
//
// 1. Where a module makes the same calls in both builds, the nth call of a kind matches the nth.
// 2. Where one build folded a batch norm into the layer before it, that layer matches the other's norm.
// 3. In a module whose code differs, such as attention written in two ways, the count means nothing. There a
//    call matches only one that does the same to matched inputs.
#include "numerics/pairing/value_matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "base/lists.h"
#include "base/text.h"
#include "numerics/dataflow.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

/// One operator as the author called it. The export may have decomposed it into several nodes.
struct AuthorsCall {
  /// The last of those nodes, which has its results.
  const Node* node = nullptr;
  /// "conv2d" and 3 for the exporter's name `conv2d_3`.
  std::string_view kind;
  int number = 0;
  /// The call's arguments that depend on the method's inputs, as they were before any quantization.
  std::vector<ValueId> inputs;
};

using ModuleKey = std::pair<SubgraphId, std::string_view>;
using CallsByKind = std::map<std::string_view, std::vector<const AuthorsCall*>>;

ModuleKey module_key(const Node& node) {
  return {node.subgraph, node.module ? std::string_view(*node.module) : std::string_view()};
}

bool has_origin_names(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) { return !node.origin.empty(); });
}

/// Before ExecuTorch 1.0 nodes have no `origin`, and then each node counts as a call of its own.
std::vector<AuthorsCall> calls_of(const Graph& graph, bool by_origin) {
  std::vector<AuthorsCall> calls(graph.nodes.size());
  std::vector<bool> is_inner_piece(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    AuthorsCall& call = calls[id];
    for (const ValueId read : node.inputs) {
      const ValueId input = before_quantization(graph, read);
      const std::optional<NodeId> producer = graph.values[input].producer;
      if (producer ? calls[*producer].inputs.empty() : graph.values[input].is_constant) continue;
      const bool is_own_piece = by_origin && producer && !node.origin.empty() && !is_quantization(node) &&
                                graph.nodes[*producer].origin == node.origin &&
                                module_key(graph.nodes[*producer]) == module_key(node);
      if (is_own_piece) is_inner_piece[*producer] = true;
      for (const ValueId each : is_own_piece ? calls[*producer].inputs : std::vector{input}) {
        if (std::ranges::count(call.inputs, each) == 0) call.inputs.push_back(each);
      }
    }
    call.kind = by_origin ? std::string_view(node.origin) : common_name(node.op);
    const std::string_view suffix = after_last(call.kind, "_");
    if (const auto number = parse_number<int>(suffix); by_origin && number && suffix != call.kind) {
      call.number = *number;
      call.kind.remove_suffix(suffix.size() + 1);
    }
    // Skip calls on constants alone, since only one of the builds may have constant-folded them.
    if (!call.kind.empty() && !call.inputs.empty() && !is_quantization(node)) call.node = &node;
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (is_inner_piece[id]) calls[id].node = nullptr;
  }
  std::erase_if(calls,
                [](const AuthorsCall& call) { return call.node == nullptr || call.node->outputs.empty(); });
  return calls;
}

std::map<ModuleKey, CallsByKind> by_module(const std::vector<AuthorsCall>& calls) {
  std::vector<const AuthorsCall*> sorted = pointers_to(calls);
  std::ranges::stable_sort(sorted, {}, &AuthorsCall::number);
  std::map<ModuleKey, CallsByKind> modules;
  for (const AuthorsCall* call : sorted) modules[module_key(*call->node)][call->kind].push_back(call);
  return modules;
}

/// How often a module makes each kind of call, without those that lowering and quantization add or remove.
std::map<std::string_view, std::size_t> computing_calls(const CallsByKind& module) {
  std::map<std::string_view, std::size_t> counts;
  for (const auto& [kind, calls] : module) {
    const Family family = family_of(calls.front()->node->op);
    // A decomposed operator can end in a view, so its own name counts too.
    const bool computes = family_of(kind) == Family::kMatrix || family_of(kind) == Family::kAttention;
    const bool may_go = family == Family::kBatchNorm || family == Family::kCopy ||
                        family == Family::kReshape || family == Family::kTranspose ||
                        family == Family::kBookkeeping;
    if (computes || !may_go) counts[kind] = calls.size();
  }
  return counts;
}

bool have_same_scalars(const Node& a, const Node& b) {
  return a.op != b.op ||
         std::ranges::equal(a.scalars, b.scalars, {}, &ScalarArgument::numbers, &ScalarArgument::numbers);
}

/// Whether the results can be the same tensor: no fixed size differs, nor how they rearrange their input.
bool may_be_equal(const Node& a, const Node& b) {
  const Family family = family_of(a.op);
  if ((family == Family::kTranspose || family == Family::kSlice) && !have_same_scalars(a, b)) return false;
  return !a.type || !b.type ||
         std::ranges::equal(a.type->shape, b.type->shape, [](const Dimension& x, const Dimension& y) {
           return x == y || std::holds_alternative<std::string>(x) || std::holds_alternative<std::string>(y);
         });
}

/// For each value that a batch norm reads, directly or quantized, the norm's result.
std::map<ValueId, ValueId> normalized_values(const Graph& graph) {
  std::map<ValueId, ValueId> results;
  for (const Node& node : graph.nodes) {
    if (family_of(node.op) == Family::kBatchNorm && !node.inputs.empty() && !node.outputs.empty())
      results.emplace(before_quantization(graph, node.inputs.front()), node.outputs.front());
  }
  return results;
}

std::map<std::string_view, ValueId> state_by_name(const Graph& graph) {
  std::map<std::string_view, ValueId> state;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    if (is_state(graph, id)) state.emplace(graph.values[id].name, id);
  }
  return state;
}

class ValueMatcher {
 public:
  ValueMatcher(const Graph& ours, const Graph& theirs)
      : ours_(ours),
        theirs_(theirs),
        our_calls_(calls_of(ours, has_origin_names(ours) && has_origin_names(theirs))),
        their_calls_(calls_of(theirs, has_origin_names(ours) && has_origin_names(theirs))),
        match_(ours.values.size()) {}

  ValueMatch match() {
    if (ours_.user_inputs.size() == theirs_.user_inputs.size()) {
      for (std::size_t i = 0; i < ours_.user_inputs.size(); ++i)
        match_[ours_.user_inputs[i]] = theirs_.user_inputs[i];
    }
    match_state();
    match_by_count();
    move_past_folded_norms();
    match_by_inputs();
    return std::move(match_);
  }

 private:
  void pair(const AuthorsCall& ours, const AuthorsCall& theirs) {
    if (!may_be_equal(*ours.node, *theirs.node)) return;
    matched_.insert({&ours, &theirs});
    for (std::size_t i = 0; i < std::min(ours.node->outputs.size(), theirs.node->outputs.size()); ++i)
      match_[ours.node->outputs[i]] = theirs.node->outputs[i];
  }

  void match_state() {
    const std::map<std::string_view, ValueId> their_state = state_by_name(theirs_);
    for (const auto& [name, value] : state_by_name(ours_)) {
      const auto partner = their_state.find(name);
      if (partner != their_state.end() && ours_.values[value].type == theirs_.values[partner->second].type)
        match_[value] = partner->second;
    }
  }

  void match_by_count() {
    std::map<ModuleKey, CallsByKind> their_modules = by_module(their_calls_);
    for (const auto& [key, module] : by_module(our_calls_)) {
      CallsByKind& other = their_modules[key];
      if (computing_calls(module) != computing_calls(other)) continue;
      for (const auto& [kind, calls] : module) {
        const std::vector<const AuthorsCall*>& partners = other[kind];
        if (partners.size() != calls.size()) continue;
        for (std::size_t i = 0; i < calls.size(); ++i) pair(*calls[i], *partners[i]);
      }
    }
  }

  void move_past_folded_norms() {
    const std::map<ValueId, ValueId> our_norms = normalized_values(ours_);
    const std::map<ValueId, ValueId> their_norms = normalized_values(theirs_);
    for (const AuthorsCall& call : our_calls_) {
      const Family family = family_of(call.node->op);
      const ValueId layer = call.node->outputs.front();
      const std::optional<ValueId> partner = match_[layer];
      if (!partner || (family != Family::kConvolution && family != Family::kMatrix) ||
          our_norms.contains(layer) == their_norms.contains(*partner))
        continue;
      if (our_norms.contains(layer)) {
        match_[our_norms.at(layer)] = std::exchange(match_[layer], std::nullopt);
      } else {
        match_[layer] = their_norms.at(*partner);
      }
    }
  }

  void match_by_inputs() {
    using Signature = std::tuple<ModuleKey, std::string_view, std::vector<ValueId>>;
    const auto open_calls = [&](const std::vector<AuthorsCall>& calls) {
      std::map<Signature, std::vector<const AuthorsCall*>> open;
      for (const AuthorsCall& call : calls) {
        if (!matched_.contains(&call))
          open[{module_key(*call.node), call.kind, call.inputs}].push_back(&call);
      }
      return open;
    };
    auto our_open = open_calls(our_calls_);
    auto their_open = open_calls(their_calls_);
    for (const AuthorsCall& call : our_calls_) {
      const auto is_matched = [&](ValueId input) { return match_[input].has_value(); };
      if (matched_.contains(&call) || !std::ranges::all_of(call.inputs, is_matched)) continue;
      const auto does_the_same = [&](const AuthorsCall* other) {
        return have_same_scalars(*call.node, *other->node);
      };
      const ModuleKey module = module_key(*call.node);
      const auto inputs = mapped(call.inputs, [&](ValueId input) { return match_[input].value_or(0); });
      const auto partners = filtered(their_open[{module, call.kind, inputs}], does_the_same);
      // Calls that differ only in their weights cannot be told apart.
      if (partners.size() == 1 &&
          std::ranges::count_if(our_open[{module, call.kind, call.inputs}], does_the_same) == 1)
        pair(call, *partners.front());
    }
  }

  const Graph& ours_;
  const Graph& theirs_;
  std::vector<AuthorsCall> our_calls_;
  std::vector<AuthorsCall> their_calls_;
  /// The calls of both builds that have a match.
  std::set<const AuthorsCall*> matched_;
  ValueMatch match_;
};

}  // namespace

bool is_same_graph(const Graph& a, const Graph& b) {
  return a.values.size() == b.values.size() &&
         std::ranges::equal(a.nodes, b.nodes, [](const Node& x, const Node& y) {
           return std::tie(x.name, x.op, x.module, x.inputs, x.outputs) ==
                  std::tie(y.name, y.op, y.module, y.inputs, y.outputs);
         });
}

ValueMatch match_values(const Graph& ours, const Graph& theirs) {
  if (!is_same_graph(ours, theirs)) return ValueMatcher(ours, theirs).match();
  ValueMatch match(ours.values.size());
  for (ValueId value = 0; value < match.size(); ++value) match[value] = value;
  return match;
}

}  // namespace etinspect
