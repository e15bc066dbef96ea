#include "ops/sizes/sized_plan.h"

#include "ops/cost.h"
#include "ops/sizes/size_rules.h"
#include "testing/programs.h"

namespace etinspect::testing {
namespace {

Cost sized_cost(const ProgramMethod& method, const InputShapes& shapes) {
  const SizedPlan sized(method, shapes);
  Cost total = kNoCost;
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (contains(instruction.op, "sdpa")) continue;
    total += sized.find(id) != nullptr ? cost_of(sized.plan(), *sized.find(id))
                                       : cost_of(method.plan, instruction);
  }
  return total;
}

}  // namespace

TEST_CASE("shapes carried through a program give the MACs that its ETRecord's formulas give", "[sizes]") {
  for (const std::string name : {"llama_8da4w", "dynamic"}) {
    const Program program = program_of(name);
    const EtRecord record = record_of_program(name);
    const ProgramMethod& method = *program.find("forward");
    const Graph& graph = record.methods.front().graph;
    for (const std::int64_t size : {2, 13}) {
      INFO(name << " " << size);
      InputShapes shapes;
      for (const SlotId id : method.inputs) shapes.emplace_back(method.plan.tensor(id)->type.fixed_sizes());
      shapes[0]->at(name == "dynamic" ? 0 : 1) = size;
      const SymbolValues symbols(graph, shapes);
      Cost from_record = kNoCost;
      for (const Node& node : graph.nodes) {
        const Cost cost = cost_of(graph, node, symbols);
        if (cost.macs > 0U && !contains(node.op, "sdpa")) from_record += cost;
      }
      const SizedPlan sized(method, shapes);
      for (const auto& entry : method.plan.instructions) {
        INFO(entry.first << " " << entry.second.op);
        CHECK(sized.find(entry.first) != nullptr);
      }
      CHECK_FALSE(from_record.is_bound);
      CHECK(sized_cost(method, shapes).macs == from_record.macs);
    }
  }
}

TEST_CASE("convolutions in a blob follow the image's size", "[sizes]") {
  const Program program = load_program("image", Bytes::of_file(data("requests/small_image/model.pte")));
  const ProgramMethod& method = *program.find("forward");
  // Six 3×3 convolutions that keep the size: from 3 channels to 8, and then from 8 to 8.
  const Cost cost = sized_cost(method, {Sizes{1, 3, 48, 40}});
  CHECK(cost.macs == 48U * 40 * 9 * (3 * 8 + 5 * 8 * 8));
  CHECK_FALSE(cost.is_bound);
  CHECK(sized_cost(method, {Sizes{1, 3, 48, 4000}}).is_bound);
  CHECK(sized_cost(method, {Sizes{1, 3, 48}}).is_bound);
}

TEST_CASE("a size's formula is evaluated as SymPy prints it", "[sizes]") {
  SymbolValues symbols;
  symbols.set("s0", 15);
  const auto size = [&](const std::string& formula) { return symbols.size_of(formula).value_or(-1); };
  CHECK(size("((s0 - 1)//2) + 1") == 8);
  CHECK(size("2*s0**2 - s0") == 435);
  CHECK(size("-s0 + 20") == 5);
  CHECK(size("Max(1, Mod(s0, 4)) + CeilToInt(IntTrueDiv(s0, 2))") == 11);
  for (const char* unknown : {"s1", "s0/2", "s0 - 16", "Sqrt(s0)", "(s0", "s0 s0", ""})
    CHECK(size(unknown) == -1);
  CHECK(size(std::string(100'000, '(')) == -1);
}

TEST_CASE("a symbol is solved from an input whose size is a multiple of it", "[sizes]") {
  Graph graph;
  graph.values.emplace_back().type = TensorType{DType::kUnknown, {std::string("8*s0 + 1"), std::int64_t{3}}};
  graph.user_inputs = {0};
  CHECK(SymbolValues(graph, {std::nullopt, Sizes{41, 3}}).size_of(std::string("s0")) == 5);
  CHECK_FALSE(SymbolValues(graph, {Sizes{42, 3}}).size_of(std::string("s0")));
  CHECK_FALSE(SymbolValues(graph, {Sizes{41, 4}}).size_of(std::string("s0")));
}

TEST_CASE("the shared size rules agree with PyTorch's", "[sizes]") {
  CHECK(Window{7, 2, 1, 6}.places_in(224) == 112);
  CHECK(Window{3, 1, 2, 0}.places_in(4) < 0);
  CHECK(Window{4, 2, 1, 2}.spread_over(16) == 32);
  CHECK(broadcast_sizes({4, 1, 3}, {5, 1}) == Sizes{4, 5, 3});
  CHECK_FALSE(broadcast_sizes({4}, {3}));
  CHECK(reshaped_sizes({2, 6}, {-1, 4}, -1) == Sizes{3, 4});
  CHECK_FALSE(reshaped_sizes({2, 6}, {-1, 5}, -1));
  CHECK(matrix_product_sizes({8, 2, 3}, {3, 5}) == Sizes{8, 2, 5});
}

}  // namespace etinspect::testing
