#include <cstdlib>
#include <fstream>

#include "format/cells.h"
#include "testing/support.h"

namespace etinspect::testing {

// ETINSPECT_UPDATE=1 rewrites the files in testdata/golden.
TEST_CASE("tables look as they did", "[format]") {
  const std::vector<std::tuple<std::string, std::size_t, Arguments>> screens = {
      {"events_80", 80, linked("mobilenet_v2_xnnpack")},
      {"events_140", 140, linked("cnn_xnnpack_int8")},
      {"events_no_record", 80, {data("cnn_xnnpack/run.etdp")}},
      {"wide_characters", 80, linked("odd_names")},
      {"modules", 80, linked("transformer_xnnpack") + Arguments{"--by", "module", "--fold"}},
      {"load", 80, Arguments{"load"} + linked("npu")},
      {"markdown", 80, linked("npu") + Arguments{"--format", "markdown"}},
  };
  for (const auto& [name, width, arguments] : screens) {
    const std::string path = data("golden/" + name + ".txt");
    const std::string screen = inspect(arguments, "", {width}).out;
    if (std::getenv("ETINSPECT_UPDATE") != nullptr) std::ofstream(path) << screen;
    CHECK(screen == content_of(path));
  }
}

TEST_CASE("no line is wider than the terminal", "[format]") {
  CHECK(display_width("a层e\u0301") == 4);
  CHECK(cut_to_width("层层层", 4, false) == "层…");
  CHECK(cut_to_width("abc层", 4, true) == "…c层");
  for (const Arguments& arguments :
       {linked("odd_names"), linked("mobilenet_v2_xnnpack"), linked("cnn") + Arguments{"--by", "source"},
        Arguments{"graph", data("unet/model.etrecord")}, Arguments{"tensors"} + with_values("nan"),
        Arguments{"runs"} + linked("cnn")}) {
    for (const std::size_t width : {50, 60, 80, 100, 140}) {
      const std::string screen = inspect(arguments, "", {width}).out;
      INFO(screen);
      for (const std::string_view line : split(screen, '\n')) CHECK(display_width(line) <= width);
    }
  }
}

TEST_CASE("names from files stay text in every format", "[format]") {
  const std::string name = "=cmd()\x1b[31m\xff,\"<b>|\n\t*_x";
  const Arguments profile = made({delegate_run({delegate_event(name, 2000, 9000)})});
  const auto as = [&](const char* format) { return inspect(profile + Arguments{"--format", format}).out; };
  for (const char* format :
       {"table", "json", "ndjson", "csv", "tsv", "markdown", "trace", "folded", "html"}) {
    INFO(format);
    CHECK_THAT(as(format), says("cmd()") && !says("\x1b") && !says("\xff"));
  }
  CHECK_THAT(as("csv"), says(",\"'=cmd()\\x1b[31m\uFFFD,\"\"<b>|\\n\\t*_x\","));
  CHECK_THAT(as("tsv"), says("\t'=cmd()"));
  CHECK_THAT(as("markdown"), says("&lt;b&gt;\\|") && says("\\*\\_x"));
  CHECK_THAT(as("html"), !says("<b>|"));
}

TEST_CASE("machine formats hold the same rows", "[format]") {
  const Json rows = report(linked("cnn_xnnpack"))["rows"];
  const auto lines = [](const char* format) {
    return inspect(linked("cnn_xnnpack") + Arguments{"--format", format}).out;
  };
  CHECK(Json::parse("[" + replaced(std::string(trim(lines("ndjson"))), "\n", ",") + "]") == rows);
  CHECK(std::ranges::count(lines("csv"), '\n') == std::ssize(rows) + 1);
  CHECK(inspect({"memory", data("mlp/run.etdp"), "--format", "tsv"}).out.starts_with("allocator\t"));
}

}  // namespace etinspect::testing
