#include "testing/folders.h"

namespace etinspect::testing {

TEST_CASE("a recording.json applies to the dumps beside it, however they are named", "[cli][recording]") {
  const std::string folder = folder_with(
      {{"1.etdp", make_dump({kernel_run({{"mm", 100}})})}, {"recording.json", R"({"schema": 2})"}});
  for (const std::string& operand : {folder, folder + "/1.etdp"})
    CHECK_THAT(refusal({"runs", operand}), says("recording.json: has schema 2"));
}

TEST_CASE("a diff of one folder compares its base with its new", "[cli][recording]") {
  const std::string folder = folder_with({{"base/1.etdp", make_dump({kernel_run({{"mm", 988}})})},
                                          {"new/1.etdp", make_dump({kernel_run({{"mm", 1988}})})}});
  CHECK(report({"diff", folder, "--exact"})["total"]["change"].get<double>() == close_to(1));
  CHECK_THAT(refusal({"diff", folder + "/base"}), says("base/ and new/"));
}

}  // namespace etinspect::testing
