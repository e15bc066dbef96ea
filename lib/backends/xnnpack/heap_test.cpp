#include "backends/xnnpack/heap.h"

#include <utility>

#include "backends/xnnpack/workspace.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// A blob of float32 values, built node by node.
struct MadeBlob {
  XnnGraph graph;

  std::uint32_t add_value(const Sizes& shape, std::optional<WeightId> weight = std::nullopt) {
    graph.values.push_back(
        {.datatype = "fp32", .shape = shape, .bytes = 4 * element_count(shape), .weight = weight});
    return static_cast<std::uint32_t>(graph.values.size() - 1);
  }

  std::uint32_t add_node(std::string_view type, std::vector<std::uint32_t> inputs, const Sizes& shape,
                         Sizes settings = {}) {
    XnnNode node{.type = type, .inputs = std::move(inputs), .outputs = {add_value(shape)}};
    node.settings = std::move(settings);
    return graph.nodes.emplace_back(std::move(node)).outputs.front();
  }

  /// The first value is the input, and the last the output.
  DelegateHeap heap() {
    graph.values.front().is_input = true;
    graph.values.back().is_output = true;
    Delegate delegate;
    delegate.xnnpack = graph;
    return xnnpack::heap_of(delegate, {}).value_or(DelegateHeap());
  }
};

/// Of a square window without padding, on 10 by 10 pixels of result.
NodeHeap heap_of_convolution(std::int64_t side, std::int64_t stride, std::int64_t inputs,
                             std::int64_t outputs, std::int64_t groups) {
  MadeBlob blob;
  const std::uint32_t image = blob.add_value({1, 30, 30, inputs * groups});
  const std::uint32_t weight = blob.add_value({outputs * groups, side, side, inputs}, 0);
  blob.add_node("Conv2d", {image, weight}, {1, 10, 10, outputs * groups},
                {0, 0, 0, 0, side, side, stride, stride, 1, 1, inputs, outputs, groups, 0, 0});
  return blob.heap().nodes.front();
}

}  // namespace

TEST_CASE("a convolution's packed weights and pointers follow from its kernel", "[backends]") {
  // 20 channels are padded to 32, and each has 27 weights and a bias.
  CHECK(heap_of_convolution(3, 1, 3, 20, 1).weight_bytes == 32 * 28 * 4);
  CHECK(heap_of_convolution(3, 1, 3, 20, 1).indirection_bytes == 100 * 9 * 8);
  // A 1x1 convolution needs pointers only to skip pixels.
  CHECK(heap_of_convolution(1, 1, 8, 8, 1).indirection_bytes == 0);
  CHECK(heap_of_convolution(1, 2, 8, 8, 1).indirection_bytes == 100 * 8);
  // A row of ten 3x3 depthwise windows covers 12 columns.
  CHECK(heap_of_convolution(3, 1, 1, 1, 16).indirection_bytes == 10 * 12 * 3 * 8);
  CHECK(heap_of_convolution(5, 1, 1, 1, 16).weight_bytes == 16 * 26 * 4);
  // No depthwise kernel has 49 taps, so each channel is padded to a tile of eight.
  CHECK(heap_of_convolution(7, 1, 1, 1, 16).weight_bytes == 16 * 8 * 50 * 4);
}

TEST_CASE("values share the workspace unless they are read again", "[backends]") {
  for (const bool has_skip : {false, true}) {
    MadeBlob blob;
    const std::uint32_t first = blob.add_node("Exp", {blob.add_value({250})}, {250});
    const std::uint32_t second = blob.add_node("Sigmoid", {first}, {250});
    blob.add_node("Add", {second, has_skip ? first : 0}, {250});
    CHECK(blob.heap().workspace_bytes == (has_skip ? 2000 : 1000));
  }
}

TEST_CASE("a blob with a newer node is not counted as whole", "[backends]") {
  MadeBlob blob;
  blob.add_node("Exp", {blob.add_value({4})}, {4});
  CHECK(blob.heap().is_complete);
  blob.graph.nodes.emplace_back();
  CHECK_FALSE(blob.heap().is_complete);
  CHECK_FALSE(xnnpack::heap_of({}, {}));
}

TEST_CASE("the workspace's blocks take the smallest gap that fits", "[backends]") {
  using xnnpack::workspace_size;
  CHECK(workspace_size({}) == 0);
  CHECK(workspace_size({{100, 0, 1}, {80, 2, 3}}) == 100);
  CHECK(workspace_size({{100, 0, 1}, {80, 1, 3}}) == 180);
  // The last block fits under the second, where the first was.
  CHECK(workspace_size({{100, 0, 1}, {80, 1, 40}, {70, 39, 41}}) == 180);
  // The 60 bytes fit nowhere, though no more than 210 are ever in use.
  CHECK(workspace_size({{100, 0, 1}, {80, 1, 40}, {70, 39, 41}, {60, 40, 40}}) == 240);
  CHECK(workspace_size(std::vector<xnnpack::WorkspaceBlock>(5000, {10, 0, 50'000})) == 50'000);
}

}  // namespace etinspect::testing
