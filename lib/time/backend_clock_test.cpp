// In each `_slow` case the module `head` is 9x9 in place of 3x3.
#include <sstream>

#include "testing/vendors.h"

namespace etinspect::testing {
namespace {

Arguments diff_of(const std::string& backend, bool with_records) {
  const Arguments dumps = {"diff", vendor_file(backend + "_cnn", "run.etdp.gz"),
                           vendor_file(backend + "_slow", "run.etdp.gz")};
  const Arguments records = {"--base-etrecord", vendor_file(backend + "_cnn", "model.etrecord"),
                             "--new-etrecord", vendor_file(backend + "_slow", "model.etrecord")};
  return with_records ? dumps + records : dumps;
}

Json checked_rule(const std::string& name, const std::string& rule, int status) {
  INFO(rule);
  const std::string budget = scratch(R"({"rules": [)" + rule + "]}");
  return report(Arguments{"check"} + vendor(name) + Arguments{"--budget", budget}, status)["rows"][0];
}

}  // namespace

TEST_CASE("layers on their own clock lead the table, and make a tree with shares", "[track]") {
  const Arguments profile = vendor(GENERATE("vulkan_cnn", "qnn_cnn"));
  const std::string table = inspect(profile).out;
  CHECK(table.find("head") < table.find("On the runtime's clock"));
  CHECK_THAT(inspect(profile + Arguments{"--by", "module"}).out, says("├ blocks"));
  const Json modules = report(profile + Arguments{"--by", "module"})["own_clock"];
  CHECK(sum(modules, "share") == close_to(1));
  CHECK(only(modules, {{"key", "blocks"}})["total"] ==
        close_to(only(modules, {{"key", "blocks.0"}})["total"].get<double>() +
                 only(modules, {{"key", "blocks.1"}})["total"].get<double>()));
}

TEST_CASE("a layer on its own clock has its MACs once", "[track]") {
  // 40 x 16 x 16 results, each of 16 x 3 x 3 products.
  constexpr int kHead = 1'474'560;
  const Json modules =
      report(vendor(GENERATE("vulkan_cnn", "qnn_cnn")) + Arguments{"--by", "module"})["own_clock"];
  CHECK(only(modules, {{"key", "head"}})["macs"] == kHead);
  const std::string program = vendor_file("vulkan_cnn", "model.pte");
  const Json total = report({"program", program})["rows"][0]["macs"];
  CHECK(sum(modules, "macs") == total);
  CHECK(sum(report({vendor_file("vulkan_cnn", "run_1_4.etdp.gz"), program})["rows"], "macs") == total);
  CHECK(sum(report(vendor("ethosu_split"))["rows"], "macs") > kHead);
}

TEST_CASE("a flame graph has the GPU's layers at their length, and the NPU's scaled", "[track]") {
  const auto weight_of_head = [](const std::string& name, const std::string& frame) {
    std::istringstream stacks(inspect(vendor(name) + Arguments{"--format", "folded"}).out);
    for (std::string line; std::getline(stacks, line);) {
      if (line.starts_with("forward;" + frame + ";head;"))
        return std::stod(std::string(after_last(line, " ")));
    }
    return 0.0;
  };
  const Json modules =
      report(vendor("vulkan_cnn") + Arguments{"--by", "module", "--unit", "ns"})["own_clock"];
  CHECK(weight_of_head("vulkan_cnn", "(on the GPU's clock)") ==
        Approx(10 * only(modules, {{"key", "head"}})["self"].get<double>()));
  CHECK(weight_of_head("qnn_cnn", "(on the NPU's clock, scaled to the call)") > 0);
}

TEST_CASE("a diff names the layer that grew on a GPU or an NPU", "[track]") {
  const std::string backend = GENERATE("vulkan", "qnn");
  const Json layers = report(diff_of(backend, true))["own_clock"];
  CHECK(layers[0]["module"] == "head");
  CHECK(layers[0]["change"] > 4);
  CHECK(report(diff_of(backend, true) + Arguments{"--by", "module"})["own_clock"][0]["key"] == "head");
  const Json unnamed = report(diff_of(backend, false))["own_clock"];
  CHECK(unnamed[0]["delta"] == layers[0]["delta"]);
  CHECK(where(unnamed, {{"status", "matched"}}).size() == unnamed.size());
}

TEST_CASE("a diff matches layers whose ids differ", "[track]") {
  const Json layers = report({"diff", vendor_file("vulkan_cnn", "run_1_4.etdp.gz"),
                              vendor_file("vulkan_cnn", "run.etdp.gz")})["own_clock"];
  CHECK(only(layers, {{"key", "conv2d_float [1, 40, 16, 16]"}})["status"] == "matched");
}

TEST_CASE("a budget measures a module on the clock that timed it", "[track]") {
  const std::string backend = GENERATE("vulkan", "qnn");
  const std::string rule = R"({"module": "head", "max": "25%"})";
  const Json modules = report(vendor(backend + "_cnn") + Arguments{"--by", "module"})["own_clock"];
  const Json result = checked_rule(backend + "_cnn", rule, 0);
  CHECK(result["actual"] == close_to(only(modules, {{"key", "head"}})["share"]));
  CHECK(result["own_clock"] == (backend == "qnn" ? "NPU" : "GPU"));
  checked_rule(backend + "_slow", rule, 1);
  const std::string amount =
      backend == "qnn" ? R"({"module": "head", "max": "1M cycles"})" : R"({"module": "head", "max": "3ms"})";
  checked_rule(backend + "_cnn", amount, 0);
  checked_rule(backend + "_slow", amount, 1);
}

TEST_CASE("a budget passes nothing that a backend's own clock does not show", "[track]") {
  CHECK_THAT(checked_rule("qnn_cnn", R"({"module": "head", "max": "5ms"})", 3)["reason"].get<std::string>(),
             says("in cycles"));
  // Its ReLU is fused into the convolution `stem`.
  CHECK(checked_rule("vulkan_cnn", R"({"module": "relu", "max": "1%"})", 3)["at_most"] > 0.01);
  // Its add runs on the CPU, and its convolutions on the NPU.
  checked_rule("qnn_split", R"({"module": "blocks.0", "max": "1M cycles"})", 3);
  checked_rule("qnn_split", R"({"module": "blocks.0", "max": "1000 cycles"})", 1);
  checked_rule("qnn_split", R"({"module": "blocks.0", "max": "15%"})", 0);
  checked_rule("qnn_split", R"({"backend": "QnnBackend", "max": "5M cycles"})", 1);
}

TEST_CASE("--own-clock leaves only the layers on a backend's own clock", "[track]") {
  for (const Arguments& command :
       {Arguments{data("vendors/qnn_cnn"), "--by", "module"},
        Arguments{data("vendors/qnn_cnn"), "--by", "work"}, diff_of("qnn", true)}) {
    CHECK(report(command + Arguments{"--own-clock"})["rows"] == report(command)["own_clock"]);
    CHECK_THAT(inspect(command + Arguments{"--format", "csv"}).err, says("--own-clock"));
    CHECK_THAT(inspect(command).out, says("NPU layers") && says("On the runtime's clock"));
    CHECK_THAT(inspect(command + Arguments{"--own-clock"}).out,
               says("NPU layers") && !says("On the runtime's clock"));
  }
  CHECK_THAT(inspect({data("mlp"), "--by", "op", "--own-clock"}).out, says("No layer is in GPU time"));
}

}  // namespace etinspect::testing
