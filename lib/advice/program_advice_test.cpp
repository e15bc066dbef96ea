// The rules on programs that are built in memory, each with one thing that decides the advice.
#include <algorithm>
#include <cstdint>
#include <memory>

#include "advice/advice.h"
#include "advice/dataflow.h"
#include "base/text.h"
#include "program/duplicate_weights.h"
#include "testing/support.h"

namespace etinspect::advice {
namespace {

using Names = std::vector<std::string_view>;

class SketchedProgram {
 public:
  SketchedProgram() { program_.methods.push_back({"forward"}); }

  SlotId value(Slot slot) {
    plan().values.push_back(std::move(slot));
    return static_cast<SlotId>(plan().values.size() - 1);
  }
  SlotId list(const Sizes& numbers) {
    return value(mapped(numbers, [&](std::int64_t number) { return value(number); }));
  }
  SlotId planned(const Sizes& shape) {
    return value(TensorSlot{.type = {DType::kFloat32, {shape.begin(), shape.end()}}, .place = BufferPlace()});
  }
  SlotId input(const Sizes& shape) { return program_.methods[0].inputs.emplace_back(planned(shape)); }
  SlotId weight(const Sizes& shape) {
    return value(TensorSlot{.type = {DType::kFloat32, {shape.begin(), shape.end()}}, .weight = store(shape)});
  }
  TensorSlot& tensor(SlotId id) { return std::get<TensorSlot>(plan().values[id]); }

  void add(const std::string& op, std::vector<SlotId> arguments) {
    add({.op = op,
         .kernel =
             testing::replaced(op, std::string(before(op, ".")) + ".", std::string(before(op, ".")) + "::"),
         .arguments = std::move(arguments)});
  }
  SlotId kernel(const std::string& op, std::vector<SlotId> arguments, const Sizes& shape) {
    const SlotId result = planned(shape);
    arguments.insert(arguments.end(), 2, result);
    add("aten." + op + ".out", std::move(arguments));
    return result;
  }

  /// A partition with one linear layer.
  void delegated_linear(std::int64_t rows, std::int64_t width, std::string_view datatype = "fp32") {
    const Sizes activation = {rows, width};
    const Sizes matrix = {width, width};
    const XnnGraph blob = {{{.type = "FullyConnected", .inputs = {0, 1}, .outputs = {2}}},
                           {{.datatype = "fp32", .shape = activation, .argument = 0},
                            {.datatype = datatype, .shape = matrix, .weight = store(matrix)},
                            {.datatype = "fp32", .shape = activation, .argument = 1}}};
    add({.kind = InstructionKind::kDelegate,
         .backend = "XnnpackBackend",
         .arguments = {input(activation), planned(activation)},
         .delegate = std::make_shared<Delegate>(Delegate{.backend = "XnnpackBackend", .xnnpack = blob})});
  }

  [[nodiscard]] bool is_constant(SlotId id) const {
    return Dataflow(program_.methods[0]).tensors[id].is_constant;
  }

  [[nodiscard]] std::vector<Finding> findings() const {
    return advise({.program = &program_,
                   .size_text = [](double /*bytes*/) { return "some bytes"; },
                   .methods = pointers_to(program_.methods)});
  }
  [[nodiscard]] Names remedies() const {
    return mapped(findings(), [](const Finding& finding) { return remedy_of(finding.remedy).name; });
  }

 private:
  Plan& plan() { return program_.methods[0].plan; }
  void add(Instruction instruction) {
    plan().instructions.emplace(static_cast<InstructionId>(plan().instructions.size()),
                                std::move(instruction));
  }
  WeightId store(const Sizes& shape) {
    std::uint64_t bytes = 4;
    for (const std::int64_t size : shape) bytes *= static_cast<std::uint64_t>(size);
    program_.weights.push_back({.bytes = bytes, .key = std::to_string(program_.weights.size())});
    return static_cast<WeightId>(program_.weights.size() - 1);
  }

  Program program_;
};

/// The remedies for a program that XNNPACK has had its turn at, with the kernels that `add` puts in.
template <typename Add>
Names remedies_beside_xnnpack(Add add) {
  SketchedProgram program;
  program.delegated_linear(4, 4);
  add(program);
  return program.remedies();
}

}  // namespace

TEST_CASE("a value is constant only if nothing that varies reaches it", "[advice]") {
  SketchedProgram p;
  const Sizes shape = {8};
  const SlotId weight = p.weight(shape);
  const SlotId range = p.kernel("arange", {p.value(std::int64_t{8})}, shape);
  CHECK(p.is_constant(p.kernel("mul", {weight, range}, shape)));
  CHECK_FALSE(p.is_constant(p.kernel("mul", {weight, p.input(shape)}, shape)));
  CHECK_FALSE(p.is_constant(p.kernel("randn", {p.list(shape)}, shape)));
  CHECK_FALSE(p.is_constant(p.kernel("dequantize_per_tensor", {weight}, shape)));

  const SlotId state = p.weight(shape);
  p.tensor(state).place = BufferPlace();
  CHECK_FALSE(p.is_constant(p.kernel("exp", {state}, shape)));

  const SlotId length = p.value(std::int64_t{0});
  p.add("aten.sym_size.int", {p.input(shape), p.value(std::int64_t{0}), length});
  CHECK_FALSE(p.is_constant(p.kernel("arange", {length}, shape)));
  CHECK_FALSE(p.is_constant(p.kernel("full", {p.value(std::vector{length})}, shape)));

  const SlotId zeros = p.kernel("full", {p.list(shape)}, shape);
  const SlotId read_first = p.kernel("exp", {zeros}, shape);
  p.add("aten.copy_.default", {zeros, p.input(shape), p.value(false), zeros});
  CHECK_FALSE(p.is_constant(read_first));
}

TEST_CASE("a product's remedy follows from what its second operand is", "[advice]") {
  const Sizes square = {16, 16};
  const auto product_with = [&](auto operand) {
    return remedies_beside_xnnpack([&](SketchedProgram& p) {
      p.kernel("mm", {p.input(square), p.kernel("permute_copy", {operand(p)}, square)}, square);
    });
  };
  CHECK(product_with([&](auto& p) { return p.input(square); }) == Names{"try-batched-product"});
  CHECK(product_with([&](auto& p) { return p.kernel("exp", {p.weight(square)}, square); }) ==
        Names{"fold-constants"});
  CHECK(product_with([&](auto& p) { return p.weight(square); }) == Names{"try-xnnpack-log"});
}

TEST_CASE("an expand's remedy follows from its shapes and its user", "[advice]") {
  const auto expand = [](const Sizes& from, const Sizes& to, const std::string& user) {
    return remedies_beside_xnnpack([&](SketchedProgram& p) {
      p.kernel(user, {p.input(to), p.kernel("expand_copy", {p.input(from)}, to)}, to);
    });
  };
  const Sizes heads = {1, 2, 4, 64, 8};
  CHECK(std::ranges::count(expand(heads, heads, "bmm"), "remove-idle-expands") == 1);
  CHECK(std::ranges::count(expand({1, 2, 1, 64, 8}, heads, "bmm"), "group-queries") == 1);
  CHECK(expand({1, 2, 1, 64, 8}, heads, "where").empty());
}

TEST_CASE("a kernel's arguments choose its remedy", "[advice]") {
  const Sizes image = {1, 4, 12, 12};
  const auto with_list = [&](const std::string& op, const Sizes& numbers, const Sizes& result) {
    return remedies_beside_xnnpack([&](SketchedProgram& p) {
      p.kernel(op, {p.input(image), p.list(numbers)}, result);
    });
  };
  CHECK(with_list("mean", {-1, 2}, {1, 4}) == Names{"mean-keepdim"});
  CHECK(with_list("mean", {3}, {1, 4, 12}) == Names{"mean-of-last-axis"});
  CHECK(with_list("mean", {1}, {1, 12, 12}).empty());
  CHECK(with_list("_adaptive_avg_pool2d", {3, 4}, {1, 4, 3, 4}) == Names{"fixed-pooling"});
  CHECK(with_list("_adaptive_avg_pool2d", {5, 5}, {1, 4, 5, 5}).empty());
  CHECK(with_list("_softmax", {1}, image) == Names{"softmax-of-last-axis"});
  CHECK(with_list("_softmax", {-1}, image).empty());
  CHECK(with_list("pow", {3}, image) == Names{"power-as-products"});
  CHECK(with_list("pow", {7}, image).empty());
}

TEST_CASE("only dropout that is switched on is training mode", "[advice]") {
  for (const bool trains : {true, false}) {
    const Names remedies = remedies_beside_xnnpack([&](SketchedProgram& p) {
      p.kernel("native_dropout", {p.input({8}), p.value(0.1), p.value(trains)}, {8});
    });
    CHECK(remedies == (trains ? Names{"eval"} : Names{}));
  }
}

TEST_CASE("attention is unfused only over a cache that the method writes", "[advice]") {
  const auto attention = [](bool is_written) {
    return remedies_beside_xnnpack([&](SketchedProgram& p) {
      const auto cache = [&] {
        const SlotId buffer = p.planned({2, 64, 64});
        if (is_written)
          p.add("aten.index_put_.default", {buffer, p.input({2, 1, 64}), p.value(false), buffer});
        return p.kernel("permute_copy", {buffer}, {2, 64, 64});
      };
      const Sizes row = {2, 1, 64};
      const SlotId scores = p.kernel("bmm", {p.input(row), cache()}, row);
      const SlotId weights = p.kernel("_softmax", {scores, p.value(std::int64_t{-1})}, row);
      p.kernel("bmm", {weights, cache()}, row);
    });
  };
  CHECK(attention(true) == Names{"custom-sdpa"});
  CHECK(std::ranges::count(attention(false), "custom-sdpa") == 0);
}

TEST_CASE("float weights are a finding from some megabytes on", "[advice]") {
  const auto findings = [](std::int64_t rows, std::int64_t width, std::string_view datatype) {
    SketchedProgram program;
    program.delegated_linear(rows, width, datatype);
    return program.findings();
  };
  CHECK(findings(1, 256, "fp32").empty());
  CHECK(findings(1, 1024, "qcint8").empty());
  CHECK(findings(1, 1024, "fp32").at(0).bytes == 4 * 1024 * 1024);
  CHECK_THAT(findings(1, 1024, "fp32").at(0).evidence, testing::says("for 1 row"));
  CHECK_THAT(findings(128, 1024, "fp32").at(0).evidence, !testing::says("row"));

  SketchedProgram lookup;
  lookup.kernel("embedding", {lookup.weight({8192, 128}), lookup.input({4})}, {4, 128});
  CHECK(lookup.remedies() == Names{"quantize-embedding"});
}

TEST_CASE("samples tell large weights apart, at either end", "[advice]") {
  const auto copies = [](std::optional<std::size_t> changed) {
    std::string bytes(2 * kSampledWeightBytes, 'w');
    if (changed) bytes[*changed] = 'x';
    const Program program = {.file = Bytes(std::move(bytes)),
                             .weights = {{.bytes = kSampledWeightBytes, .offset = 0},
                                         {.bytes = kSampledWeightBytes, .offset = kSampledWeightBytes}}};
    return find_duplicate_weights(program, WeightReading::kSamples).size();
  };
  CHECK(copies({}) == 1);
  CHECK(copies(0) == 0);
  CHECK(copies(kSampledWeightBytes - 1) == 0);
}

TEST_CASE("advice on a dynamic program says for which sizes it holds", "[advice]") {
  SketchedProgram program;
  const SlotId rows = program.input({64, 16});
  program.tensor(rows).is_dynamic = true;
  program.kernel("mm", {rows, program.weight({16, 16})}, {64, 16});
  CHECK(program.remedies() == Names{"lower-to-xnnpack"});
  CHECK_THAT(program.findings().at(0).evidence, testing::says("largest inputs, 64×16"));
}

}  // namespace etinspect::advice
