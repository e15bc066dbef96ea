#include "link/place/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "link/place/method_symbols.h"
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

  /// Adds a kernel that ran, though the ETRecord's maps do not have it.
  void run_unmapped(InstructionId id, const std::string& kernel) {
    layout.columns.push_back({events.intern("native_call_" + kernel + ".out", Naming::kName, id)});
    layout.columns.push_back({events.intern("OPERATOR_CALL", Naming::kName, id)});
  }

  void run_jump(InstructionId id) { layout.columns.push_back({events.intern("JF_CALL", Naming::kName, id)}); }

  /// Adds a `cond` whose arms hold one node for each of `arms`' operators.
  void add_branch(const std::array<std::vector<std::string>, 2>& arms) {
    Graph& graph = method.graph;
    std::vector<std::vector<NodeId>> subgraphs = {{add_node("cond", 0)}};
    graph.nodes.back().bodies = {1, 2};
    for (const std::vector<std::string>& arm : arms) {
      subgraphs.emplace_back();
      for (const std::string& op : arm) {
        subgraphs.back().push_back(add_node(op, 0));
        graph.nodes.back().subgraph = static_cast<SubgraphId>(subgraphs.size() - 1);
      }
    }
    graph.subgraphs = subgraphs;
  }

  [[nodiscard]] std::optional<NodesByInstruction> inferred() const {
    const Calls calls(events, layout);
    return MethodSymbols({&method}, &calls).inferred();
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
  // The instructions list the handle five times, but only three nodes have it. No placement fits, so nothing
  // is ruled out.
  CHECK_FALSE(keep_feasible(scene.method.graph, nodes, std::vector<Listing>{{0, 4}, {1, 1}}, options));
}

TEST_CASE("a producer's kernel runs before its user's, but both may be in one delegate call", "[link]") {
  Scene kernels;
  const NodeId first = kernels.add_node("mul", 1);
  kernels.run(InstructionKind::kKernel, {first});
  kernels.run(InstructionKind::kKernel, {kernels.add_node("mul", 1, {first})});
  CHECK(kernels.place(false) == Options{{0}, {1}});

  Scene delegated;
  const NodeId producer = delegated.add_node("mul", 1);
  const NodeId user = delegated.add_node("mul", 1, {producer});
  delegated.run(InstructionKind::kDelegate, {producer, user});
  delegated.run(InstructionKind::kDelegate, {delegated.add_node("mul", 1, {user})});
  CHECK(delegated.place(false) == Options{{0}, {0}, {1}});
}

TEST_CASE("a logged shape tells two nodes of one operator apart, unless it fits neither", "[link]") {
  Scene scene;
  for (const std::int64_t size : {4, 8}) {
    const NodeId node = scene.add_node("mul", 1);
    scene.method.graph.nodes[node].type = TensorType{DType::kFloat32, {size}};
    scene.run(InstructionKind::kKernel, {node});
  }
  scene.layout.first_values[0] = {DType::kFloat32, {8}};
  CHECK(scene.place(true) == Options{{1}, {0}});
  scene.layout.first_values[0] = {DType::kFloat32, {5}};
  CHECK(scene.place(true) == Options{{0, 1}, {0, 1}});
}

TEST_CASE("a view that shares a kernel's handle has no instruction, unless it is a result", "[link]") {
  Scene scene;
  const NodeId product = scene.add_node("mm", 1);
  const NodeId view = scene.add_node("view_copy", 1, {product});
  scene.run(InstructionKind::kKernel, {product});
  CHECK(scene.place(false) == Options{{0}, {}});
  scene.method.graph.values[view].is_graph_output = true;
  scene.run(InstructionKind::kKernel, {view});
  CHECK(scene.place(true) == Options{{0}, {1}});
}

TEST_CASE("a weight's dequantize node stays in every partition that uses it", "[link]") {
  Scene scene;
  const NodeId weight = scene.add_node("weight", 1);
  scene.method.graph.values[weight].is_constant = true;
  const NodeId dequantize = scene.add_node("dequantize_per_channel", 2, {weight});
  for (const DebugHandle handle : {3, 4})
    scene.run(InstructionKind::kDelegate, {dequantize, scene.add_node("mm", handle, {dequantize})});
  CHECK(scene.place(false) == Options{{}, {0, 1}, {0}, {1}});
}

TEST_CASE("a node keeps its instruction when the data flow would leave it none", "[link]") {
  Scene scene;
  const NodeId producer = scene.add_node("sin", 1);
  scene.run(InstructionKind::kKernel, {scene.add_node("cos", 2, {producer})});
  scene.run(InstructionKind::kKernel, {producer});
  CHECK(scene.place(true) == Options{{1}, {0}});
}

TEST_CASE("the search leaves a handle of more than 32 nodes as it is", "[link]") {
  for (const std::size_t count : {32U, 33U}) {
    Scene scene;
    std::vector<NodeId> chain = {scene.add_node("add", 1)};
    while (chain.size() < count) chain.push_back(scene.add_node("add", 1, {chain.back()}));
    Options options(count, {0, 1});
    const bool narrowed =
        keep_feasible(scene.method.graph, chain, std::vector<Listing>{{0, 1}, {1, count - 1}}, options);
    CHECK(narrowed == (count == 32));
    CHECK(options.front().size() == (count == 32 ? 1 : 2));
  }
}

TEST_CASE("kernels without handles are inferred only if they are as many as their nodes", "[link]") {
  Scene scene;
  const NodeId first = scene.add_node("index_put", 1);
  const NodeId second = scene.add_node("index_put", 2, {first});
  scene.run_unmapped(0, "index_put_");
  CHECK(scene.inferred() == NodesByInstruction());
  scene.run_unmapped(1, "index_put_");
  CHECK(scene.inferred() == NodesByInstruction{{0, {first}}, {1, {second}}});
  scene.run_unmapped(2, "index_put_");
  CHECK(scene.inferred() == NodesByInstruction());
}

TEST_CASE("a jump says which arm of a branch a kernel is in", "[link]") {
  // 0: jump if false   1: the true arm   2: jump past the end   3: the false arm
  Scene taken;
  taken.add_branch({{{"sin"}, {"sin"}}});
  Scene skipped = taken;
  taken.run_jump(0);
  taken.run_unmapped(1, "sin");
  taken.run_jump(2);
  CHECK(taken.inferred() == NodesByInstruction{{1, {1}}});
  skipped.run_jump(0);
  skipped.run_unmapped(3, "sin");
  CHECK(skipped.inferred() == NodesByInstruction{{3, {2}}});
  // One more jump than the graph explains shows that it is another graph.
  skipped.run_jump(4);
  CHECK_FALSE(skipped.inferred());
}

TEST_CASE("a kernel of another operator gets no nodes, unless a pass can have made it", "[link]") {
  const auto fit_of = [](const std::string& kernel) {
    Scene scene;
    scene.add_node("add", 1);
    scene.method.plan.instructions[0].handles = {1};
    scene.run_unmapped(0, kernel);
    const Calls calls(scene.events, scene.layout);
    const MethodSymbols symbols({&scene.method}, &calls);
    return std::pair(symbols.fit_of_kernel(0), symbols.of_instruction(0).is_linked());
  };
  CHECK(fit_of("add") == std::pair(KernelFit::kAgrees, true));
  CHECK(fit_of("quantized_add") == std::pair(KernelFit::kAgrees, true));
  CHECK(fit_of("clone") == std::pair(KernelFit::kUnchecked, true));
  CHECK(fit_of("sigmoid") == std::pair(KernelFit::kOtherOperator, false));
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
