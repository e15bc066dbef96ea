#include <algorithm>
#include <filesystem>

#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("no output replaces a recording", "[cli]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  const std::string other = data("mlp/run.etdp");
  for (const std::string& precious :
       {dump, encode_base64(dump), console_log(dump), content_of(data("deep_transformer/run.etdp.gz")),
        content_of(data("mlp/model.etrecord")), content_of(data("mlp/model.pte")),
        content_of(data("mlp/debug.bin")), std::string(64, '\0'), console_log(dump).substr(0, 999),
        encode_base64(content_of(data("nan/debug.bin")))}) {
    const std::string path = scratch(precious);
    for (const Arguments& slip :
         {Arguments{"-o", path, other}, Arguments{"check", "--write-budget", path, other},
          Arguments{"diff", "--junit", path, other, other}, Arguments{"--tsv_path", path, other},
          Arguments{"tensors", "--save", path} + with_values("nan")}) {
      CHECK_THAT(refusal(slip), says("will not be overwritten") && says(path));
    }
    CHECK((content_of(path) == precious));
  }
  const std::filesystem::directory_iterator folder(std::filesystem::path(scratch("")).parent_path());
  CHECK(std::ranges::none_of(folder, [](const auto& entry) { return entry.path().extension() == ".part"; }));
}

TEST_CASE("an earlier output is replaced", "[cli]") {
  const std::string path = scratch("");
  for (const char* format : {"table", "csv", "html", "json", "folded", "markdown", "table"})
    CHECK(inspect(linked("odd_names") + Arguments{"-o", path, "--format", format}).status == 0);
  for (int twice = 0; twice < 2; ++twice)
    CHECK(inspect(Arguments{"tensors", "--save", path} + with_values("nan")).status == 0);
}

TEST_CASE("an empty value never takes the next word", "[cli]") {
  for (const char* option : {"--output=", "--etrecord=", "--filter="})
    CHECK_THAT(refusal({option, data("mlp/run.etdp"), data("mlp/run.etdp")}), says("its value is empty"));
}

TEST_CASE("a file's name hints at the format that was meant", "[cli]") {
  const std::string path = scratch("");
  CHECK_THAT(inspect(linked("mlp") + Arguments{"-o", path + ".html"}).err, says("--format html"));
  CHECK_THAT(inspect(linked("mlp") + Arguments{"-o", path + ".md"}).err, says("--format markdown"));
  CHECK(inspect(linked("mlp") + Arguments{"-o", path + ".txt"}).err.empty());
  CHECK(inspect(linked("mlp") + Arguments{"-o", path + ".json", "--format", "trace"}).err.empty());
}

TEST_CASE("--null tells the root module from none", "[cli]") {
  const Arguments modules = linked("mlp") + Arguments{"--format", "csv", "--columns", "kind,module"};
  CHECK_THAT(inspect(modules).out, says("\nmethod,\n") && says("\nkernel,\n"));
  CHECK_THAT(inspect(modules + Arguments{"--null", "NA"}).out, says("\nmethod,NA\n") && says("\nkernel,\n"));
}

TEST_CASE("a kernel of no length is not drawn inside the next", "[cli]") {
  const Arguments call = made(
      {delegate_run({delegate_event("Add (ND) #1", 2000, 3000), delegate_event("Copy (NC) #1", 3000, 3000),
                     delegate_event("Add (ND) #2", 3000, 5000)})});
  const Json events = Json::parse(inspect(call + Arguments{"--format", "trace"}).out)["traceEvents"];
  const auto lane = [&](const char* name) { return only(events, {{"name", name}})["tid"]; };
  CHECK(lane("Add (ND) #2") == lane("DELEGATE_CALL"));
  CHECK(lane("Copy (NC) #1") != lane("Add (ND) #2"));
}

}  // namespace etinspect::testing
