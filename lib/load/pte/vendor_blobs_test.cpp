#include <tuple>

#include "testing/vendors.h"

namespace etinspect::testing {

TEST_CASE("Vulkan's weights are listed by module", "[load]") {
  const std::string program = vendor_file("vulkan_cnn", "model.pte");
  const Json modules =
      report({"size", program, vendor_file("vulkan_cnn", "model.etrecord"), "--by", "module"})["rows"];
  CHECK(only(modules, {{"key", "head"}})["bytes"] == (40 * 16 * 3 * 3 + 40) * 4);
  CHECK(sum(modules, "bytes") == static_cast<double>(content_of(program).size()));
  CHECK(report({"memory", program})["plans"][0]["delegate_weight_bytes"] ==
        only(report({"size", program})["rows"], {{"key", "delegate weights"}})["bytes"]);
}

TEST_CASE("Ethos-U's arena, weights and command streams are those of its blocks", "[load]") {
  const std::string program = vendor_file("ethosu_split", "model.pte");
  const Json kinds = report({"size", program})["rows"];
  CHECK(only(kinds, {{"key", "delegate weights"}})["bytes"] == 10992 + 7616);
  CHECK(only(kinds, {{"key", "command streams"}})["bytes"] == 1768 + 860);
  CHECK(report({"memory", program})["plans"][0]["workspace_bytes"] == 212992);
}

TEST_CASE("a Vulkan or Ethos-U blob that points outside itself is refused", "[load]") {
  const auto [name, mark, length_at] = GENERATE(std::tuple{"vulkan_cnn", "VH00", std::size_t{10}},
                                                std::tuple{"ethosu_split", "cmd_data", std::size_t{16}});
  std::string program = content_of(vendor_file(name, "model.pte"));
  program.replace(program.find(mark) + length_at, 4, "\xff\xff\xff\x7f");
  CHECK_THAT(refusal({"size", scratch(program)}), says("blob at byte") && says("damaged"));
}

}  // namespace etinspect::testing
