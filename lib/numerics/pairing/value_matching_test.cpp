#include "numerics/pairing/value_matching.h"

#include <map>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

struct SketchedCall {
  /// The exporter's name of the author's call, which also names its value.
  std::string origin;
  std::string op;
  std::string module;
  /// The name of the value that it reads.
  std::string input;
  std::vector<double> argument;
};

/// Its input is `x`. A piece of a decomposed call is named with a `.` before its number.
Graph sketched_graph(const std::vector<SketchedCall>& calls) {
  Graph graph;
  graph.values.push_back({.name = "x"});
  graph.user_inputs = {0};
  for (const SketchedCall& call : calls) {
    const auto id = static_cast<NodeId>(graph.nodes.size());
    const auto input = std::ranges::find(graph.values, call.input, &Value::name);
    input->users.push_back(id);
    Node& node = graph.nodes.emplace_back();
    node.name = call.origin;
    node.op = call.op;
    node.module = call.module;
    node.origin = before(call.origin, ".");
    node.inputs = {static_cast<ValueId>(input - graph.values.begin())};
    node.outputs = {id + 1};
    node.scalars.push_back({"argument", call.argument});
    graph.values.push_back({.name = call.origin, .producer = id});
  }
  return graph;
}

using MatchedNames = std::map<std::string, std::string>;

MatchedNames matched_names(const std::vector<SketchedCall>& our_calls,
                           const std::vector<SketchedCall>& their_calls) {
  const Graph ours = sketched_graph(our_calls);
  const Graph theirs = sketched_graph(their_calls);
  const ValueMatch match = match_values(ours, theirs);
  MatchedNames names;
  for (ValueId value = 1; value < match.size(); ++value) {
    if (const std::optional<ValueId> partner = match[value])
      names[ours.values[value].name] = theirs.values[*partner].name;
  }
  return names;
}

}  // namespace

TEST_CASE("a layer with a folded batch norm matches the other build's norm, from either side", "[numerics]") {
  const std::vector<SketchedCall> folded = {{"conv2d", "aten.convolution.default", "conv", "x"},
                                            {"relu", "aten.relu.default", "", "conv2d"}};
  const std::vector<SketchedCall> whole = {
      {"conv2d", "aten.convolution.default", "conv", "x"},
      {"batch_norm", "aten._native_batch_norm_legit_no_training.default", "norm", "conv2d"},
      {"relu", "aten.relu.default", "", "batch_norm"}};
  CHECK(matched_names(folded, whole) == MatchedNames{{"conv2d", "batch_norm"}, {"relu", "relu"}});
  CHECK(matched_names(whole, folded) == MatchedNames{{"batch_norm", "conv2d"}, {"relu", "relu"}});
}

TEST_CASE("calls match by their order in a module, though an earlier module shifted their names",
          "[numerics]") {
  CHECK(matched_names({{"add", "aten.add.Tensor", "b", "x"}, {"add_1", "aten.add.Tensor", "b", "add"}},
                      {{"add", "aten.add.Tensor", "a", "x"},
                       {"add_1", "aten.add.Tensor", "b", "add"},
                       {"add_2", "aten.add.Tensor", "b", "add_1"}}) ==
        MatchedNames{{"add", "add_1"}, {"add_1", "add_2"}});
}

TEST_CASE("where a module's code differs, only the same work on the same inputs matches", "[numerics]") {
  const SketchedCall shared = {"transpose", "aten.permute_copy.default", "m", "x", {1, 0}};
  CHECK(matched_names({shared,
                       {"mul", "aten.mul.Tensor", "m", "transpose"},
                       {"transpose_1", "aten.permute_copy.default", "m", "mul", {1, 0}}},
                      {shared,
                       {"exp", "aten.exp.default", "m", "transpose"},
                       {"mul", "aten.mul.Tensor", "m", "exp"},
                       {"transpose_1", "aten.permute_copy.default", "m", "mul", {1, 0}}}) ==
        MatchedNames{{"transpose", "transpose"}});
  CHECK(matched_names({shared}, {{"transpose_1", "aten.permute_copy.default", "m", "x", {0, 1}}}).empty());
}

TEST_CASE("only the last piece of a decomposed call matches", "[numerics]") {
  CHECK(matched_names({{"linear.1", "aten.view_copy.default", "fc", "x"},
                       {"linear.2", "aten.addmm.default", "fc", "linear.1"},
                       {"linear.3", "aten.view_copy.default", "fc", "linear.2"}},
                      {{"linear", "aten.linear.default", "fc", "x"}}) ==
        MatchedNames{{"linear.3", "linear"}});
}

}  // namespace etinspect::testing
