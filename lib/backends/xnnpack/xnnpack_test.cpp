#include "testing/support.h"

#include "backends/xnnpack/blob_alignment.h"
#include "backends/xnnpack/kernel_types.h"

namespace etinspect::testing {
namespace {

Json aligned(const std::vector<MadeNode>& nodes, const std::vector<std::string>& kernels) {
  std::vector<Timed> events;
  events.reserve(kernels.size());
  for (const std::string& kernel : kernels)
    events.push_back(delegate_event(kernel + " (NC) #" + std::to_string(events.size()), 2000, 2100));
  return where(report(made({delegate_run(events)}, make_delegated_record(nodes, "XnnpackBackend")))["rows"],
               {{"kind", "backend"}});
}

}  // namespace

TEST_CASE("matrix kernels get the nodes that the .pte names", "[backends]") {
  for (const std::string name :
       {"cnn_xnnpack", "cnn_xnnpack_int8", "transformer_xnnpack", "mobilenet_v2_xnnpack"}) {
    const Json rows = report(linked(name))["rows"];
    for (const Json& truth : Json::parse(content_of(data(name + "/run.xnnpack.json")))) {
      const Json row = only(rows, {{"name", truth["name"]}, {"instruction", truth["instruction"]}});
      CHECK(row["debug_handles"][0] == truth["debug_handle"]);
      CHECK(row["module"] == truth["module"]);
      CHECK(row["link"] == "inferred");
    }
  }
}

TEST_CASE("other kernels follow the .pte too, even where it is not in graph order", "[backends]") {
  for (const std::string name : {"se_small", "unet", "shufflenet_v2_x0_5"}) {
    const Json rows = where(report(linked(name))["rows"], {{"link", "inferred"}});
    const Json truth = Json::parse(content_of(data(name + "/pte_handles.json")));
    for (const auto& call : truth.items()) {
      auto next = call.value().begin();
      for (const Json& row : where(rows, {{"instruction", std::stoi(call.key())}})) {
        next = std::find_first_of(next, call.value().end(), row["debug_handles"].begin(),
                                  row["debug_handles"].end());
        REQUIRE(next++ != call.value().end());
      }
    }
  }
}

TEST_CASE("nearly all kernel time lands on a node", "[backends]") {
  for (const std::string name : {"mobilenet_v2_xnnpack", "se_small", "se_small_int8", "unet"}) {
    const Json kernels = where(report(linked(name))["rows"], {{"kind", "backend"}});
    CHECK(sum(where(kernels, {{"link", "inferred"}}), "avg") > 0.9 * sum(kernels, "avg"));
    check_times_add_up(linked(name));
  }
}

TEST_CASE("a fused kernel lists what it absorbed, and is its main node", "[backends]") {
  const Json rows = aligned({{"aten.convolution.default", "conv"},
                             {"aten._native_batch_norm_legit_no_training.default", "norm"},
                             {"aten.relu.default", "act"}},
                            {"Transpose", "Convolution", "Convert"});
  CHECK(column(rows[1]["nodes"], "module") == Json{"conv", "norm", "act"});
  CHECK(rows[1]["module"] == "conv");
  CHECK(column(rows, "remark") == Json{"inserted transpose", nullptr, "inserted conversion"});
}

TEST_CASE("a blob's kernels align whatever the runtime removed or added", "[backends]") {
  // Node i reads value i and writes the next.
  const auto nodes_of = [](const std::vector<std::string_view>& types, std::string_view datatype,
                           const std::vector<std::string>& names) {
    Delegate delegate{.xnnpack = XnnGraph{.values = std::vector(types.size() + 1, XnnValue{datatype})}};
    for (std::uint32_t i = 0; i < types.size(); ++i)
      delegate.xnnpack->nodes.push_back({types[i], i, {i}, {i + 1}, types[i] == "Add"});
    std::vector<BackendEvent> events;
    events.reserve(names.size());
    for (const std::string& name : names) events.push_back({name});
    std::vector<std::vector<std::uint32_t>> nodes;
    for (const BlobKernel& kernel : xnnpack::align_with_blob(events, delegate).kernels)
      nodes.push_back(kernel.nodes);
    return nodes;
  };
  using Nodes = std::vector<std::vector<std::uint32_t>>;
  CHECK(nodes_of({"FullyConnected", "Clamp", "Add"}, "fp32",
                 {"Pack LH", "Fully Connected", "Add", "Clamp"}) == Nodes{{}, {0}, {2}, {2}});
  CHECK(nodes_of({"Add", "Tanh"}, "fp32", {"Binary Elementwise", "Unary Elementwise"}) == Nodes{{0}, {1}});
  CHECK(nodes_of({"Conv2d"}, "fp16", {"Convert", "Convolution (NHWC, F32)", "Convert"}) ==
        Nodes{{}, {0}, {}});
  CHECK(nodes_of({"Convert", "Tanh", "Abs"}, "qint8", {"Invalid Unary Op"}) == Nodes{{1, 2, 0}});
  // The first table starts at the first node, but the second may start at either of the others.
  CHECK(nodes_of({"Exp", "Tanh", "Abs"}, "qint8", {"Invalid Unary Op", "Invalid Unary Op"}) ==
        Nodes{{0}, {}});
  CHECK(nodes_of({"Conv2d"}, "fp32", {"Convolution (NHWC, F16)"}).empty());
}

TEST_CASE("a kernel's name gives the precision of its result", "[backends]") {
  CHECK(xnnpack::Kernel("Fully Connected (NC, QD8, F16, QB4W) GEMM #1").float_type == DType::kFloat16);
  CHECK(xnnpack::Kernel("Fully Connected (NC, PF32) GEMM #1").float_type == DType::kFloat32);
  CHECK(xnnpack::Kernel("Fully Connected (NC, BF16, F32) GEMM #1").float_type == DType::kUnknown);
  CHECK(xnnpack::Kernel("Convolution (NHWC, QC8) IGEMM #1").is_quantized);
}

TEST_CASE("a batch norm folds into a linear layer only of rank 2", "[backends]") {
  const std::vector<MadeNode> nodes = {{"aten.linear.default", "fc"},
                                       {"aten._native_batch_norm_legit_no_training.default", "norm"}};
  CHECK(column(aligned(nodes, {"Fully Connected", "Convolution"}), "module") == Json{"fc", "norm"});
}

TEST_CASE("kernels stay unlinked where counts or kinds disagree", "[backends]") {
  const MadeNode add{"aten.add.Tensor", "add"};
  const MadeNode linear{"aten.linear.default", "fc"};
  CHECK(column(aligned({add, add, linear, add}, {"Add", "Fully Connected", "Add"}), "module") ==
        Json{nullptr, "fc", "add"});
  CHECK(column(aligned({linear, linear}, {"Fully Connected"}), "link") == Json{"none"});
  CHECK(column(aligned({linear}, {"Convolution"}), "link") == Json{"none"});
}

}  // namespace etinspect::testing
