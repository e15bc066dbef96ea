#include "link/place/partitions.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

struct PlacedNode {
  std::string op;
  /// The positions of the nodes that it reads.
  std::vector<NodeId> reads;
  /// The delegate calls that it may be in; none for a kernel.
  std::vector<InstructionId> calls;
  bool is_undecided = false;
};

/// Each splitting node's position, with the partitions on either side.
using Splitters = std::map<NodeId, std::pair<std::size_t, std::size_t>>;

Splitters splitters_among(const std::vector<PlacedNode>& nodes) {
  Method method;
  Graph& graph = method.graph;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    graph.nodes.push_back({.op = nodes[id].op, .inputs = nodes[id].reads, .outputs = {id}});
    graph.values.push_back({.producer = id});
    for (const NodeId read : nodes[id].reads) graph.values[read].users.push_back(id);
  }
  Delegation delegation{&method};
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const PlacedNode& node = nodes[id];
    const auto backend = node.calls.empty() ? std::nullopt : std::optional<std::string>("Npu");
    delegation.nodes.push_back({&graph.nodes[id], node.calls, backend, node.is_undecided});
    for (const InstructionId call : node.calls) delegation.delegate_calls[call] = "Npu";
  }
  const Partitioning partitioning = partitioning_of(delegation);
  Splitters splitters;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (const auto& split = partitioning.splits[id]) splitters[id] = {split->after, split->before};
  }
  return splitters;
}

}  // namespace

TEST_CASE("only a node on a path between two partitions splits them", "[link][partitions]") {
  const Splitters found = splitters_among({{"aten.embedding.default"},
                                           {"aten.mm.default", {0}, {1}},
                                           {"aten.arange.start_step"},
                                           {"aten.sort.default", {1}},
                                           {"aten.where.self", {2, 3}},
                                           {"aten.mm.default", {4}, {5}},
                                           {"aten.argmax.default", {5}}});
  CHECK(found == Splitters{{3, {0, 1}}, {4, {0, 1}}});
}

TEST_CASE("a split names the nearest partition on each side", "[link][partitions]") {
  const Splitters found = splitters_among({{"aten.mm.default", {}, {0}},
                                           {"aten.mm.default", {0}, {1}},
                                           {"aten.where.self", {0, 1}},
                                           {"aten.mm.default", {2}, {3}},
                                           {"aten.mm.default", {2, 3}, {4}}});
  CHECK(found == Splitters{{2, {1, 2}}});
}

TEST_CASE("conversions split partitions only if nothing else does", "[link][partitions]") {
  const std::string dequantize = "quantized_decomposed.dequantize_per_tensor.default";
  const std::string quantize = "quantized_decomposed.quantize_per_tensor.default";
  const Splitters found = splitters_among({{"aten.mm.default", {}, {0}},
                                           {dequantize, {0}},
                                           {"aten.atan2.default", {1}},
                                           {quantize, {2}},
                                           {"aten.mm.default", {3}, {4}},
                                           {dequantize, {4}},
                                           {"aten.mm.default", {5}, {6}}});
  CHECK(found == Splitters{{2, {0, 1}}, {5, {1, 2}}});
}

TEST_CASE("a node that may be delegated is not blamed for a split", "[link][partitions]") {
  CHECK(
      splitters_among(
          {{"aten.mm.default", {}, {0}}, {"aten.relu.default", {0}, {}, true}, {"aten.mm.default", {1}, {2}}})
          .empty());
}

}  // namespace etinspect::testing
