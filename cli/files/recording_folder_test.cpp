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

TEST_CASE("cold/ gives the load and the first inference, and no timed run", "[cli][recording]") {
  const MadeRun load{{Timed{"Method::init", kOutside, 0, 7'000'000}}, "Default"};
  const std::string cold =
      make_dump({load, kernel_run({{"mm", 8'999'988}}), kernel_run({{"mm", 1'999'988}})});
  const std::string timed = make_dump(std::vector(3, kernel_run({{"mm", 999'988}})));
  const std::string folder =
      folder_with({{"1.etdp", timed},
                   {"cold/1.etdp", cold},
                   {"recording.json", R"({"schema": 1, "requests": [[{"method": "m"}]]})"}});
  for (const std::string& operand : {folder, folder + "/1.etdp"}) {
    const Json document = report({"load", operand, "--warmup", "1"});
    CHECK(only(document["rows"], {{"name", "Method::init"}})["time"] == 7);
    CHECK(document["first_inference"][0]["first"] == 9);
    CHECK(document["first_inference"][0]["median"] == 1);
  }
  CHECK(report({"runs", folder})["rows"].size() == 3);
  CHECK(only(report({"advise", folder})["rows"], {{"code", "cold-start"}})["method"] == "m");
  CHECK(report({"runs", folder + "/cold"})["rows"][0]["method"] == "m");
}

}  // namespace etinspect::testing
