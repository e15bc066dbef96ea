// Links on the recordings of real GPU and NPU backends, against what their compilers were seen to emit.
#include <fmt/format.h>

#include "load/container/encodings.h"
#include "testing/support.h"
#include "testing/vendors.h"

namespace etinspect::testing {
namespace {

Json emitted_by(const std::string& name) {
  return parse_json(gunzip(content_of(vendor_file(name, "truth.json.gz"))));
}

/// The row of the shader that `truth` describes.
const Json& shader_row(const Json& rows, const Json& truth) {
  const std::string end = fmt::format("\"dispatch_id\": {}}}", truth["dispatch_id"].dump());
  const auto row = std::ranges::find_if(rows, [&](const Json& each) {
    return each["instruction"] == truth["instruction"] && each["name"].get<std::string>().ends_with(end);
  });
  REQUIRE(row != rows.end());
  return *row;
}

}  // namespace

TEST_CASE("every Vulkan shader finds its layer, with either form of id", "[vendors]") {
  const std::string name = GENERATE("vulkan_cnn", "vulkan_transformer");
  const std::string dump = GENERATE("run.etdp.gz", "run_1_4.etdp.gz");
  Arguments files = {vendor_file(name, dump), vendor_file(name, "model.etrecord"), "--strict"};
  if (GENERATE(false, true)) files.push_back(vendor_file(name, "model.pte"));
  INFO(join(files, " "));
  const Json rows = report(files)["rows"];
  const Json truth = emitted_by(name);
  for (const Json& shader : truth["shaders"]) {
    const Json& row = shader_row(rows, shader);
    CHECK(row["module"] == shader["module"]);
    CHECK(row["link"] == (shader["module"].is_null() ? "none" : "inferred"));
    CHECK(row["device"] == "GPU");
  }
}

TEST_CASE("no shader of a quantized Vulkan export finds a wrong layer", "[vendors]") {
  const std::string name = GENERATE("vulkan_llama_4bit", "vulkan_vit_8bit");
  INFO(name);
  const Json rows = report(vendor(name) + Arguments{"--strict"})["rows"];
  const Json truth = emitted_by(name);
  for (const Json& shader : truth["shaders"]) {
    const Json& row = shader_row(rows, shader);
    const std::string op = shader["op"];
    INFO(shader.dump());
    if (contains(op, "linear") || contains(op, "mm.") || contains(op, "norm"))
      CHECK(row["link"] == "inferred");
    if (row["link"] != "none" && !shader["module"].is_null()) CHECK(row["module"] == shader["module"]);
  }
}

TEST_CASE("a Vulkan shader's label has its result's sizes, also if it has several", "[vendors]") {
  const Json rows = report({vendor_file("vulkan_cnn", "run.etdp.gz")})["rows"];
  CHECK(only(rows, {{"op", "aten.max_pool2d_with_indices.default"}})["label"] ==
        "max_pool2d_float [1, 16, 16, 16]");
}

TEST_CASE("a Vulkan dump is told from the files of a model with one other kernel size", "[vendors]") {
  const std::string slow = vendor_file("vulkan_slow", "run.etdp.gz");
  CHECK(warns(report({slow, vendor_file("vulkan_cnn", "model.etrecord")}), "record-mismatch"));
  CHECK(warns(report({slow, vendor_file("vulkan_cnn", "model.pte")}), "program-mismatch"));
  CHECK(warns(
      report({"size", vendor_file("vulkan_cnn", "model.pte"), vendor_file("vulkan_slow", "model.etrecord")}),
      "record-mismatch"));
}

TEST_CASE("QNN's events find the nodes that its compiler got", "[vendors]") {
  const Json rows = report(vendor("qnn_cnn") + Arguments{"--strict"})["rows"];
  const Json compiled = emitted_by("qnn_cnn")["compiled"];
  for (const auto& [node, truth] : compiled.items()) {
    if (node == "getitem") continue;
    INFO(node);
    const auto row = std::ranges::find_if(rows, [&, id = node + ":OpId_"](const Json& each) {
      return each["name"].get<std::string>().starts_with(id);
    });
    REQUIRE(row != rows.end());
    // What QNN put in has no handle. An activation's event lists the convolution that was fused into it
    // first.
    CHECK((truth["handle"].is_null() ? (*row)["nodes"].empty()
                                     : (*row)["nodes"].back()["module"] == truth["module"]));
  }
}

TEST_CASE("QNN's handles are those of the graph after its passes", "[vendors]") {
  const Json rows = report(vendor("qnn_split") + Arguments{"--strict"})["rows"];
  CHECK(column(where(rows, {{"kind", "kernel"}}), "module") == Json{"blocks.0", "blocks.1", "pool"});
  CHECK(column(report({"graph", vendor_file("qnn_split", "model.etrecord")})["methods"][0]["not_delegated"],
               "op") == Json{"aten.add.Tensor", "aten.max_pool2d_with_indices.default"});
}

TEST_CASE("a convolution that QNN fused gets its cycles, and all layers add up to QNN's total", "[vendors]") {
  const Arguments profile = GENERATE(vendor("qnn_cnn"), Arguments{vendor_file("qnn_cnn", "run.etdp.gz")});
  const Json ops = report(profile + Arguments{"--by", "op"})["own_clock"];
  CHECK(has_none(ops, {{"key", "aten.hardtanh.default"}}));
  CHECK(only(ops, {{"key", "aten.convolution.default"}})["calls"] == 8);
  CHECK(sum(ops, "self") ==
        close_to(only(report(profile)["rows"], {{"name", "Accelerator (execute) time (cycles)"}})["avg"]));
}

TEST_CASE("Core ML's time is split by device", "[vendors]") {
  const std::string dump = data("vendors/coreml.etdp");
  const Json rows = report({dump, "--by", "device"})["rows"];
  CHECK(only(rows, {{"key", "CPU"}})["self"] == close_to(0.9));
  CHECK(only(rows, {{"key", "NPU"}})["self"] == close_to(0.5));
  CHECK(only(rows, {{"key", "GPU"}})["self"] == close_to(0.1));
  CHECK_THAT(inspect({dump}).out, says("CPU 56.2% · NPU 31.2% · GPU 6.2%") && says("fell back var_2:gather"));
}

TEST_CASE("advice names the layers that Core ML left on the CPU", "[vendors]") {
  const Json finding =
      only(report({"advise", data("vendors/coreml.etdp")})["rows"], {{"code", "cpu-fallback"}});
  CHECK(finding["time"] == close_to(0.9));
  CHECK_THAT(text_in(finding["evidence"]), says("1 of its 4 layers") && says("estimate"));
  CHECK(has_none(report({"advise", data("vendors/vulkan_cnn")})["rows"], {{"code", "cpu-fallback"}}));
}

TEST_CASE("a convolution that Core ML folded a batch norm into keeps its layer", "[vendors]") {
  const std::string on_cpu = R"({"operatorName": "conv", "preferredComputeUnit": "CPU"})";
  const Arguments profile =
      made({delegate_run({delegate_event("aten_conv2d_default_cast_fp16:conv", 100, 200, on_cpu),
                          delegate_event("aten__native_batch_norm_legit_no_training_default_cast_fp16:conv",
                                         200, 900, on_cpu)})}) +
      Arguments{vendor_file("coreml_cnn", "model.etrecord"), "--strict"};
  const Json rows = where(report(profile)["rows"], {{"kind", "backend"}});
  CHECK(column(rows, "module") == Json{"stem", "blocks.0.expand"});
  CHECK(column(rows, "link") == Json{"exact", "inferred"});
  CHECK_THAT(inspect(profile).out, says("fell back conv2d in blocks.0.expand"));
}

TEST_CASE("every backend's times add up", "[vendors]") {
  check_times_add_up(
      vendor(GENERATE("vulkan_cnn", "qnn_split", "ethosu_split", "vgf_cnn", "openvino_split")));
}

TEST_CASE("time that no layer explains has one name, and a true hint", "[vendors]") {
  const auto [name, hint] =
      GENERATE(std::pair{"ethosu_split", "never its layers"}, std::pair{"vgf_cnn", "never its layers"},
               std::pair{"openvino_split", "however it is built"});
  const Json rows = report(vendor(name) + Arguments{"--by", "module"})["rows"];
  const Json backends = report(vendor(name) + Arguments{"--by", "backend"})["rows"];
  const auto backend = std::ranges::find_if(
      backends, [](const Json& row) { return row["key"].get<std::string>().ends_with("Backend"); });
  REQUIRE(backend != backends.end());
  CHECK(only(rows, {{"key", "(opaque delegate)"}})["self"] == close_to((*backend)["self"]));
  CHECK_THAT(inspect(vendor(name)).out, says(hint) && !says("ET_EVENT_TRACER_ENABLED"));
}

TEST_CASE("source lines are the author's, not those of Arm's passes", "[vendors]") {
  const std::string name = GENERATE("ethosu_split", "cortex_m", "arm_script");
  const Json rows = report({"graph", vendor_file(name, "model.etrecord")})["rows"];
  for (const Json& row : where(rows, {{"op", "aten.convolution.default"}}))
    CHECK_FALSE(row["source"].is_null());
  for (const Json& row : rows) {
    if (!row["source"].is_null()) CHECK_THAT(row["source"]["file"].get<std::string>(), !says("/backends/"));
  }
}

TEST_CASE("the advice on a record from Arm's script can be followed", "[vendors]") {
  const Arguments strict = {"graph", vendor_file("arm_script", "model.etrecord"),
                            vendor_file("arm_script", "model.pte"), "--strict"};
  CHECK_THAT(inspect(strict).err, says("--ignore-warning late-graph"));
  const Json method = report(strict + Arguments{"--ignore-warning", "late-graph"})["methods"][0];
  CHECK(method["delegated"][0]["partitions"] == 2);
}

TEST_CASE("Cortex-M's graph counts the kernels that the program has", "[vendors]") {
  const Arguments graph = {"graph", vendor_file("cortex_m", "model.etrecord"), "--strict"};
  const std::string program = vendor_file("cortex_m", "model.pte");
  const Json calls = report({"program", program})["rows"][0]["kernel_calls"];
  CHECK(sum(report(graph)["methods"][0]["kernel_calls"], "calls") == calls);
  const Json method = report(graph + Arguments{program})["methods"][0];
  CHECK(sum(method["not_delegated"], "nodes") == calls);
  CHECK(only(method["not_delegated"], {{"op", "aten.silu.default"}})["nodes"] == 1);
  CHECK(only(method["kernel_calls"], {{"op", "cortex_m.quantized_conv2d.out"}})["calls"] == 2);
}

}  // namespace etinspect::testing
