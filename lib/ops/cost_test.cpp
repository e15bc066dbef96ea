#include "ops/cost.h"

#include <cmath>

#include "ops/einsum.h"
#include "testing/programs.h"

namespace etinspect {
namespace {

using namespace testing;

TEST_CASE("a program's MACs are PyTorch's, by instruction and by XNNPACK node", "[ops]") {
  for_each_true_method([](const Program&, const ProgramMethod& method, const Json& truth) {
    for (const auto& [id, instruction] : method.plan.instructions)
      CHECK(or_null(cost_of(method.plan, instruction).macs) ==
            truth["instructions"][static_cast<std::size_t>(id)]["macs"]);
    for (const Json& kernel : truth["kernels"]) {
      if (kernel["added_by_runtime"] == true) continue;
      const XnnGraph graph = method.plan.find(kernel["instruction"])->delegate->xnnpack.value_or(XnnGraph());
      const Cost cost = cost_of(graph, graph.nodes.at(kernel["xnode"]), false);
      CHECK(or_null(cost.macs) == kernel["macs"]);
      if (kernel["xnode_type"] != "StaticSlice")
        CHECK(cost.bytes ==
              kernel["bytes_read"].get<std::uint64_t>() + kernel["bytes_written"].get<std::uint64_t>());
    }
  });
}

TEST_CASE("a record's MACs are PyTorch's, and a bound where a size is symbolic", "[ops]") {
  for (const std::string& name : kProgramCases) {
    const Json truth = truth_of(name);
    for (const Method& method : record_of_program(name).methods) {
      if (method.graph.nodes.empty()) continue;
      Cost sum = kNoCost;
      for (const Node& node : method.graph.nodes)
        sum += node.bodies.empty() ? cost_of(method.graph, node) : kNoCost;
      INFO(name);
      CHECK(sum.is_bound == (name == "dynamic"));
      CHECK(or_null(sum.macs) == only(truth["methods"], {{"name", method.name}})["eager_macs"]);
    }
  }
}

/// The cost of a kernel that takes float tensors of `shapes`, the last of which it returns.
Cost kernel_of(const std::string& op, const std::vector<Sizes>& shapes) {
  Plan plan;
  Instruction kernel{.op = op};
  for (const Sizes& shape : shapes) {
    kernel.arguments.push_back(static_cast<SlotId>(plan.values.size()));
    plan.values.emplace_back(TensorSlot{{DType::kFloat32, {shape.begin(), shape.end()}}});
  }
  kernel.arguments.push_back(kernel.arguments.back());
  return cost_of(plan, kernel);
}

TEST_CASE("kernels outside ATen have their own layouts", "[ops]") {
  const Sizes image = {1, 8, 10, 10};
  CHECK(kernel_of("cortex_m.quantized_conv2d_nhwc.out", {image, {16, 3, 3, 8}, {1, 10, 10, 16}}).macs ==
        100 * 16 * 9 * 8);
  CHECK(kernel_of("cortex_m.quantized_depthwise_conv2d.out", {image, {1, 3, 3, 8}, image}).macs ==
        100 * 8 * 9);
  CHECK(kernel_of("cortex_m.quantized_transpose_conv2d.out", {image, {4, 2, 2, 8}, {1, 4, 20, 20}}).macs ==
        100 * 8 * 4 * 4);
  CHECK(kernel_of("quantized_decomposed.mixed_linear.out", {{2, 8}, {5, 8}, {5}, {2, 5}}).macs == 2 * 5 * 8);
  CHECK_FALSE(kernel_of("mine.mystery.out", {image, image}).macs);
  CHECK_FALSE(kernel_of("aten.convolution.out", {image}).macs);
}

TEST_CASE("an einsum's MACs are those of the batched products that PyTorch runs for it", "[ops]") {
  CHECK(einsum_macs("bhqd,bhkd->bhqk", {{2, 4, 24, 32}, {2, 4, 40, 32}}) == 2 * 4 * 24 * 40 * 32);
  CHECK(einsum_macs("ij, jk", {{3, 5}, {5, 7}}) == 3 * 5 * 7);
  CHECK(einsum_macs("...ij,...jk->...ik", {{6, 1, 3, 5}, {4, 5, 7}}) == 6 * 4 * 3 * 5 * 7);
  CHECK(einsum_macs("ij,jk,kl->il", {{2, 3}, {3, 5}, {5, 7}}) == 2 * 3 * 5 + 2 * 5 * 7);
  CHECK(einsum_macs("ij,jk->k", {{3, 5}, {5, 7}}) == 5 * 7);
  CHECK(einsum_macs("i,j->ij", {{3}, {5}}) == 0);
  CHECK(einsum_macs("ij->ji", {{3, 5}}) == 0);
  CHECK(std::isnan(einsum_macs("ij,jk->ik", {{3, 5}, {5}})));
  CHECK(std::isnan(einsum_macs("", {{3, 5}})));
  CHECK(kernel_of("aten._int_mm.out", {{32, 64}, {64, 48}, {32, 48}}).macs == 32 * 64 * 48);
}

TEST_CASE("attention over a cache is a bound, and a lookup reads only its rows", "[ops]") {
  const Cost attention =
      kernel_of("llama.custom_sdpa.out", {{1, 2, 4, 16}, {1, 128, 2, 16}, {1, 128, 2, 16}, {1, 2, 4, 16}});
  CHECK(attention.macs == 2 * 4 * 128 * (16 + 16));
  CHECK(attention.is_bound);
  CHECK(kernel_of("aten.embedding.out", {{1000, 64}, {1, 3}, {1, 3, 64}}).bytes == 4 * (3 * 64 + 3 + 3 * 64));
  CHECK(kernel_of("llama.update_cache.out", {{1, 1, 2, 16}, {1, 128, 2, 16}, {1}}).bytes == 2 * 4 * 32);
}

}  // namespace

}  // namespace etinspect
