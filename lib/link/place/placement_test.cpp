#include "link/place/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "link/place/shared_handle.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// A method, built node by node, and the kernel names that its run logged.
struct Scene {
  Method method;
  EventTable events;
  Layout layout;

  NodeId add_node(const std::string& op, DebugHandle handle, const std::vector<NodeId>& producers = {}) {
    Graph& graph = method.graph;
    const auto id = static_cast<NodeId>(graph.nodes.size());
    graph.nodes.push_back(
        {.op = "aten." + op + ".default", .handle = handle, .inputs = producers, .outputs = {id}});
    graph.values.push_back({.producer = id});
    for (const NodeId producer : producers) graph.values[producer].users.push_back(id);
    graph.subgraphs.resize(1);
    graph.subgraphs.front().push_back(id);
    return id;
  }

  /// Adds an instruction that runs `nodes`, and lists only their handles, as the exporter does.
  InstructionId run(InstructionKind kind, const std::vector<NodeId>& nodes) {
    const auto id = static_cast<InstructionId>(method.plan.instructions.size());
    Instruction& instruction = method.plan.instructions[id];
    instruction.kind = kind;
    for (const NodeId node : nodes)
      instruction.handles.push_back(method.graph.nodes[node].handle.value_or(0));
    const auto log = [&](const std::string& name) {
      layout.columns.push_back({events.intern(name, Naming::kName, id)});
    };
    if (instruction.is_delegate()) {
      instruction.backend = "Backend";
      log("DELEGATE_CALL");
    } else {
      log(fmt::format("native_call_{}.out", base_op(method.graph.nodes[nodes.front()].op)));
      log("OPERATOR_CALL");
    }
    return id;
  }

  [[nodiscard]] std::vector<std::vector<InstructionId>> place(bool with_run) const {
    const Calls calls(events, layout);
    return place_nodes(method, with_run ? &calls : nullptr).instructions_of;
  }
};

using Options = std::vector<std::vector<InstructionId>>;

/// A random graph whose nodes share handles in runs, like the pieces of decomposed operators.
void add_random_graph(Scene& scene, std::mt19937_64& dice) {
  const std::array<std::string, 5> ops = {"add", "mul", "relu", "bmm", "view_copy"};
  DebugHandle handle = 1;
  const auto count = static_cast<NodeId>(2 + dice() % 24);
  for (NodeId id = 0; id < count; ++id) {
    std::vector<NodeId> producers(id == 0 ? 0 : dice() % 3);
    for (NodeId& producer : producers) producer = id - 1 - static_cast<NodeId>(dice() % std::min(id, 4U));
    handle += dice() % 3 == 0 ? 1 : 0;
    scene.add_node(ops.at(dice() % ops.size()), handle, producers);
  }
}

/// Runs the nodes in a random order that respects the data flow, as kernels and in partitions. Returns each
/// node's instruction; a view outside a partition has none.
std::vector<std::optional<InstructionId>> run_at_random(Scene& scene, std::mt19937_64& dice) {
  const std::vector<Node>& nodes = scene.method.graph.nodes;
  std::vector<NodeId> order;
  while (order.size() < nodes.size()) {
    const auto id = static_cast<NodeId>(dice() % nodes.size());
    const auto has_run = [&](NodeId node) { return std::ranges::count(order, node) > 0; };
    if (!has_run(id) && std::ranges::all_of(nodes[id].inputs, has_run)) order.push_back(id);
  }
  std::vector<std::optional<InstructionId>> truth(nodes.size());
  for (auto next = order.begin(); next != order.end();) {
    const bool is_delegated = dice() % 3 == 0;
    const auto size =
        std::min<std::ptrdiff_t>(is_delegated ? static_cast<int>(1 + dice() % 5) : 1, order.end() - next);
    const std::vector<NodeId> members(next, next + size);
    next += size;
    if (!is_delegated && is_view(nodes[members.front()])) continue;
    const InstructionId id =
        scene.run(is_delegated ? InstructionKind::kDelegate : InstructionKind::kKernel, members);
    for (const NodeId node : members) truth[node] = id;
  }
  return truth;
}

}  // namespace

TEST_CASE("the worked example in docs/linking.md", "[link]") {
  Scene scene;
  const NodeId scale_q = scene.add_node("mul", 7);
  const NodeId scale_k = scene.add_node("mul", 7);
  const NodeId scores = scene.add_node("bmm", 7, {scale_q, scale_k});
  const NodeId softmax = scene.add_node("_softmax", 7, {scores});
  const NodeId mix = scene.add_node("bmm", 7, {softmax});
  scene.run(InstructionKind::kKernel, {scale_k});
  scene.run(InstructionKind::kKernel, {scale_q});
  scene.run(InstructionKind::kDelegate, {scores, softmax});
  scene.run(InstructionKind::kKernel, {mix});
  CHECK(scene.place(true) == Options{{0, 1}, {0, 1}, {2}, {2}, {3}});
}

TEST_CASE("kernel names settle what the record alone leaves open", "[link]") {
  Scene scene;
  const NodeId sine = scene.add_node("sin", 1);
  const NodeId cosine = scene.add_node("cos", 1);
  scene.run(InstructionKind::kKernel, {cosine});
  scene.run(InstructionKind::kDelegate, {sine});
  CHECK(scene.place(false) == Options{{0, 1}, {0, 1}});
  CHECK(scene.place(true) == Options{{1}, {0}});
}

TEST_CASE("a partition's nodes are in the order of its list of handles", "[link]") {
  Scene scene;
  const std::vector<NodeId> nodes = {scene.add_node("sin", 1), scene.add_node("cos", 2),
                                     scene.add_node("exp", 3)};
  scene.run(InstructionKind::kDelegate, {nodes[2], nodes[0], nodes[1]});
  CHECK(place_nodes(scene.method, nullptr).nodes_of.at(0) == std::vector{nodes[2], nodes[0], nodes[1]});
}

TEST_CASE("the search over a shared handle keeps only what a whole assignment uses", "[link]") {
  Scene scene;
  const NodeId first = scene.add_node("add", 1);
  const std::vector<NodeId> nodes = {first, scene.add_node("mul", 1, {first}),
                                     scene.add_node("sub", 1, {first})};
  Options options(3, {0, 1});
  // Either user may share the first call with its producer, but the producer cannot be alone in the second.
  CHECK(keep_feasible(scene.method.graph, nodes, std::vector<Listing>{{0, 2}, {1, 1}}, options));
  CHECK(options == Options{{0}, {0, 1}, {0, 1}});
  // No assignment fills five entries with three nodes, and then nothing is concluded.
  CHECK_FALSE(keep_feasible(scene.method.graph, nodes, std::vector<Listing>{{0, 4}, {1, 1}}, options));
}

TEST_CASE("placement never rules out the truth, and mostly finds it", "[link]") {
  std::size_t ran = 0;
  std::size_t settled = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    std::mt19937_64 dice(seed);
    Scene scene;
    add_random_graph(scene, dice);
    const auto truth = run_at_random(scene, dice);
    for (const bool with_run : {false, true}) {
      const Options options = scene.place(with_run);
      for (NodeId node = 0; node < truth.size(); ++node) {
        if (!truth[node]) continue;
        CAPTURE(seed, with_run, node, options[node]);
        REQUIRE(std::ranges::count(options[node], truth[node]) == 1);
        ran += with_run ? 1 : 0;
        settled += with_run && options[node].size() == 1 ? 1 : 0;
      }
    }
  }
  CHECK(settled * 3 > ran * 2);
}

}  // namespace etinspect::testing
