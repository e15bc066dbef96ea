#include "testing/support.h"

namespace etinspect::testing {
namespace {

Json trace_events(const Arguments& profile, const char* phase) {
  return where(Json::parse(inspect(profile + Arguments{"--format", "trace"}).out)["traceEvents"],
               {{"ph", phase}});
}

/// Viewers drop a span that overlaps another on its thread without lying inside it.
void check_spans_nest(const Json& spans) {
  std::map<int, std::vector<double>> open_ends;
  for (const Json& span : spans) {
    const double start = std::round(span["ts"].get<double>() * 1e3);
    const double end = start + std::round(span["dur"].get<double>() * 1e3);
    std::vector<double>& open = open_ends[span["tid"]];
    std::erase_if(open, [&](double other) { return other <= start; });
    REQUIRE((open.empty() || end <= open.back()));
    open.push_back(end);
  }
}

}  // namespace

TEST_CASE("a trace holds every occurrence, properly nested", "[report]") {
  for (const std::string name : {"loop", "npu", "cnn_xnnpack"}) {
    double occurrences = 0;
    const Json document = report(linked(name));
    for (const Json& row : document["rows"])
      occurrences += row["calls"].get<double>() * row["runs"].get<double>();
    const Json spans = trace_events(linked(name), "X");
    CHECK(static_cast<double>(spans.size()) == close_to(occurrences));
    check_spans_nest(spans);
  }
  const Json arguments = where(trace_events(linked("npu"), "X"), {{"name", "1"}})[0]["args"];
  CHECK(arguments["module"] == "second.1");
  CHECK(arguments["metadata"]["hex"] == "ff000180");
}

TEST_CASE("a trace unwraps a counter that wrapped", "[report]") {
  const Json spans = trace_events({data("mlp/cycles.etdp"), "--frequency", "250MHz"}, "X");
  check_spans_nest(spans);
  const Json starts = column(spans, "ts");
  CHECK(std::is_sorted(starts.begin(), starts.end()));
  // The counter wraps during the fourth run, which starts 11,925 cycles before the fifth.
  const Json runs = column(where(spans, {{"name", "Method::execute"}}), "ts");
  CHECK(runs[4].get<double>() - runs[3].get<double>() == Approx(11'925 / 250.0));
}

TEST_CASE("a GPU's events get a track of their own, at their call", "[report]") {
  const Arguments profile = made({delegate_run(
      {delegate_event("nchw_to_image_0", 70'000, 70'500), delegate_event("add_1", 70'400, 70'900)})});
  const Json spans = trace_events(profile, "X");
  const Json call = only(spans, {{"name", "DELEGATE_CALL"}});
  const Json shader = only(spans, {{"name", "nchw_to_image"}});
  CHECK(shader["ts"] == call["ts"]);
  CHECK_THAT(only(trace_events(profile, "M"), {{"tid", shader["tid"]}})["args"]["name"].get<std::string>(),
             says("backend's clock"));
  check_spans_nest(spans);
}

TEST_CASE("folded stacks follow the method and the modules", "[report]") {
  const Arguments profile = made({kernel_run({{"mm", 98}}), kernel_run({{"mm", 48}})},
                                 make_record({{"aten.mm.default", "a.b;c"}}, R"({"0":1})"));
  CHECK(inspect(profile + Arguments{"--format", "folded"}).out ==
        "forward;(runtime) 20\nforward;a;b:c;aten.mm.default 150\n");
}

}  // namespace etinspect::testing
