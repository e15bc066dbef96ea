#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("rows are filtered, sorted, cut and tagged", "[report]") {
  const Json all = report(linked("mlp"))["rows"];
  const Json rows = report(linked("mlp") + Arguments{"--filter", "^fc\\d", "--sort", "self:asc", "--top", "3",
                                                     "--columns", "id,share", "--tag", "device=a=b"})["rows"];
  REQUIRE(rows.size() == 3);
  CHECK(rows[0] == Json{{"id", rows[0]["id"]},
                        {"share", only(all, {{"id", rows[0]["id"]}})["share"]},
                        {"device", "a=b"}});
  CHECK(rows[0]["share"] <= rows[1]["share"]);
  CHECK(report(linked("mlp") + Arguments{"--sort", "module"})["rows"].back()["module"].is_null());
}

TEST_CASE("tags are the last columns, and replace a descriptive field of their name", "[report]") {
  const Result csv =
      inspect(linked("mlp") + Arguments{"--tag", "device=a", "--tag", "b=1", "--format", "csv"});
  const std::string_view header = before(csv.out, "\n");
  CHECK(header.ends_with(",device,b"));
  CHECK(header.find(",device,") == header.rfind(",device,"));
}

TEST_CASE("a field or a pattern that is wrong is refused", "[report]") {
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--sort", "slef"}), says("no field 'slef'"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--columns", "name,x", "--json"}), says("no field 'x'"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--tag", "name=x", "--json"}), says("already"));
  CHECK_THAT(refusal(linked("mlp") + Arguments{"--filter", "("}), says("regular expression"));
}

TEST_CASE("samples and stacks are added on request", "[report]") {
  const Json row = only(report(linked("npu") + Arguments{"--samples", "--stacks"})["rows"], {{"name", "1"}});
  CHECK(row["samples"].size() == 5);
  CHECK(row["metadata_samples"][4] == row["metadata"]);
  CHECK(row["nodes"][0]["stack"][0]["function"] == "forward");
}

}  // namespace etinspect::testing
