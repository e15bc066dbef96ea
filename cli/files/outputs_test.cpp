#include <algorithm>
#include <filesystem>

#include "format/format.h"
#include "testing/support.h"

namespace etinspect::testing {

namespace {

std::string tiny_dump(Ticks ticks) {
  return scratch(make_dump({kernel_run({{"relu", ticks}, {"add", 700}})}));
}

/// A command line for each kind of output, which ends in the option that names the file.
std::vector<Arguments> every_output(const std::string& dump) {
  std::vector<Arguments> lines = {
      {"check", dump, "--write-budget"}, {"diff", dump, tiny_dump(5), "--junit"}, {dump, "--tsv_path"}};
  for (const std::string_view format : kFormatNames)
    lines.push_back({dump, "--format", std::string(format), "-o"});
  return lines;
}

void check_is_kept(const Arguments& line, const std::string& content) {
  const std::string path = scratch(content);
  INFO(join(line, " ") << " on " << printable(content.substr(0, 80)));
  CHECK_THAT(refusal(line + Arguments{path}), says("will not be overwritten") && says(path));
  CHECK((content_of(path) == content));
}

std::string output_of(const Arguments& line, const std::string& earlier = "") {
  const std::string path = scratch(earlier);
  const Result result = inspect(line + Arguments{path});
  INFO(join(line, " ") << ": " << result.err);
  REQUIRE(result.status == 0);
  return content_of(path);
}

}  // namespace

TEST_CASE("no output replaces a file that inspect did not write", "[cli]") {
  const std::string dump = tiny_dump(900);
  for (const Arguments& line : every_output(dump)) {
    for (const std::string& content : std::vector<std::string>{
             content_of(dump), std::string(64, '\0'), "# Notes\n", "name,time\nrelu,1\n", "main;work 12\n",
             R"({"schema": 1, "rules": [{"latency": "p50", "max": "16ms"}]})", "{\"name\":\"relu\"}\n",
             R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"B","name":"dynamo","ts":1}]})",
             "<!doctype html>\n<p>Notes"})
      check_is_kept(line, content);
  }
  const std::filesystem::directory_iterator folder(std::filesystem::path(dump).parent_path());
  CHECK(std::ranges::none_of(folder, [](const auto& entry) { return entry.path().extension() == ".part"; }));
}

TEST_CASE("an output replaces an earlier one of its kind, and of no other", "[cli]") {
  const std::vector<Arguments> earlier = every_output(tiny_dump(900));
  const std::vector<Arguments> later = every_output(tiny_dump(4000));
  for (std::size_t i = 0; i < later.size(); ++i) {
    const std::string file = output_of(earlier[i]);
    CHECK((output_of(later[i], file) != file));
    check_is_kept(later[(i + 1) % later.size()], file);
  }
}

TEST_CASE("--save replaces only the arrays that it saved", "[cli]") {
  const Arguments save = {"tensors", data("nan/debug.etdp"), "--debug-buffer", data("nan/debug.bin"),
                          "--save"};
  CHECK(output_of(save, output_of({"tensors", data("types/debug.etdp"), "--debug-buffer",
                                   data("types/debug.bin"), "--save"})) == output_of(save));
  check_is_kept(save, content_of(data("cnn/eager.npz")));
}

TEST_CASE("an output that someone has edited is kept", "[cli]") {
  const std::string dump = tiny_dump(900);
  const std::string other = tiny_dump(4000);
  const std::string budget = output_of({"check", dump, "--write-budget"});
  check_is_kept({"check", other, "--write-budget"}, replaced(budget, "p50", "p90"));
  CHECK(output_of({"check", other, "--write-budget"}, replaced(budget, "\n", "\r\n")) != budget);
  for (const std::string format : {"table", "markdown"})
    check_is_kept({other, "--format", format, "-o"},
                  "Tuesday\n" + output_of({dump, "--format", format, "-o"}));
  for (const std::string format : {"csv", "ndjson"}) {
    const auto tagged = [&](const char* tag) {
      return output_of({dump, "--tag", tag, "--format", format, "-o"});
    };
    check_is_kept({other, "--format", format, "-o"}, tagged("commit=a") + tagged("commit=b"));
    CHECK_THAT(output_of({"runs", other, "--format", format, "-o"}, tagged("commit=a")), says("latency"));
  }
}

#ifndef _WIN32
TEST_CASE("an output is written through a symbolic link", "[cli]") {
  const std::string link = scratch("") + ".link";
  std::filesystem::create_symlink(link + ".json", link);
  const std::string dump = tiny_dump(900);
  CHECK_THAT(refusal({"diff", dump, tiny_dump(5), "--junit", link, "-o", link + ".json"}),
             says("two outputs"));
  CHECK(inspect({dump, "--json", "-o", link}).status == 0);
  CHECK(std::filesystem::is_symlink(link));
  CHECK(Json::accept(content_of(link + ".json")));
}
#endif

TEST_CASE("an empty value never takes the next word", "[cli]") {
  for (const char* option : {"--output=", "--etrecord=", "--filter="})
    CHECK_THAT(refusal({option, data("mlp/run.etdp"), data("mlp/run.etdp")}), says("its value is empty"));
}

TEST_CASE("an output's name chooses its format", "[cli]") {
  const std::string dump = tiny_dump(900);
  const auto written = [&](const Arguments& line, const std::string& ending) {
    const std::string path = scratch("") + ending;
    REQUIRE(inspect(line + Arguments{"-o", path}).status == 0);
    return content_of(path);
  };
  for (const auto& [ending, format] :
       std::vector<std::pair<std::string, std::string>>{{".html", "html"},
                                                        {".CSV", "csv"},
                                                        {".md", "markdown"},
                                                        {".json", "json"},
                                                        {".trace.json", "trace"}})
    CHECK((written({dump}, ending) == inspect({dump, "--format", format}).out));
  CHECK(written({dump}, ".txt").starts_with(inspect({dump}).out));
  CHECK(written({dump, "--format", "table"}, ".json").starts_with(inspect({dump}).out));
  CHECK(written({"runs", dump}, ".trace.json") == inspect({"runs", dump, "--json"}).out);
  CHECK_THAT(refusal({"runs", dump, "-o", scratch("") + ".html"}), says("asks for --format html"));
}

TEST_CASE("--top keeps the hottest rows by median in every format", "[cli]") {
  const MadeRun usual = kernel_run({{"relu", 1000}, {"mm", 8000}, {"add", 3000}});
  const Arguments stalled =
      made({usual, kernel_run({{"relu", 900'000}, {"mm", 8000}, {"add", 3000}}), usual, usual, usual});
  const Json events = report(stalled + Arguments{"--top", "2"})["rows"];
  CHECK(column(events, "instruction") == Json{1, 2});
  CHECK(report(stalled + Arguments{"--sort", "median", "--top", "2"})["rows"] == events);
  CHECK_THAT(inspect(stalled + Arguments{"--by", "name", "--top", "1", "--format", "csv"}).out,
             says("mm") && !says("relu"));
  CHECK_THAT(inspect(stalled + Arguments{"--format", "folded"}).err, says("[disturbed-runs]"));
}

TEST_CASE("colour can be forced", "[cli]") {
  const std::string dump = tiny_dump(900);
  CHECK_THAT(inspect({dump, "--color", "always"}).out, says("\x1b[1m"));
  CHECK_THAT(inspect({dump, "--color", "never"}, "", {.color = true}).out, !says("\x1b"));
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
