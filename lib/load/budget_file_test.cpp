#include "load/budget_file.h"

#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("a budget reads as people type it", "[load]") {
  const Budget budget =
      read_budget("b", Bytes("\xEF\xBB\xBF// ours\r\n{\"rules\": [ # soon\r\n /* two\r\n lines */ "
                             "{\"Latency\": \"P90\", \"max\": \"12 MS\",},\r\n"
                             "{\"module\": \"a//b\", \"min\": \"40 %\", \"phase\": \"decode\"},]}"));
  REQUIRE(budget.size() == 2);
  CHECK(budget[0].percentile == 0.9);
  CHECK(budget[0].limit.unit == Unit::kMs);
  CHECK(budget[0].place == "b: line 4");
  CHECK(budget[1].subject == "a//b");
  CHECK(budget[1].limit.value == close_to(0.4));
  CHECK(read_budget("b", Bytes(budget_text(budget)))[1].phase == "decode");
}

TEST_CASE("a budget that Windows saved as ANSI keeps its microseconds", "[load]") {
  CHECK(read_budget("b", Bytes("{\"rules\": [{\"latency\": \"p50\", \"max\": \"12 \xB5s\"}]}"))
            .at(0)
            .limit.unit == Unit::kUs);
}

TEST_CASE("a mistake in a budget is reported with its place", "[load]") {
  const auto read = [](const std::string& rule) {
    return read_budget("b", Bytes("{\"rules\": [\n{\"load\": \"max\", \"max\": \"1s\"},\n" + rule + "\n]}"));
  };
  CHECK_THROWS_WITH(read(R"({"latency": "p50", "maximum": "1ms"})"),
                    "b: line 3: unknown key 'maximum'; did you mean 'max'?");
  CHECK_THROWS_WITH(read(R"({"latency": "p50" "max": "1ms"})"), says("line 3, column"));
  CHECK_THROWS_WITH(read(R"({"latency": "p50", "max": "1ms", "max": "9s"})"),
                    says("line 3: the key \"max\" is given twice"));
  CHECK_THROWS_WITH(read(R"({"latency": "typical", "max": "1ms"})"),
                    says("line 3: 'typical' is not a statistic"));
  CHECK_THROWS_WITH(read(R"({"latency": "p50", "max": "1 parsec"})"),
                    says("line 3: '1 parsec' has an unknown unit"));
  CHECK_THROWS_WITH(read(R"({"latency": "p50", "op": "x", "max": "1ms"})"), says("one measure"));
  CHECK_THROWS_WITH(read(R"({"latency": "p50"})"), says("no 'max' or 'min'"));
  CHECK_THROWS_WITH(read(R"({"latency": "p50", "max": "5%"})"), says("percentage"));
  CHECK_THROWS_WITH(read("{“latency”: 1}"), says("line 3: JSON needs straight double quotes"));
  CHECK_THROWS_WITH(read_budget("b", Bytes(R"({"rules": []})")), says("no rules"));
  CHECK_THROWS_WITH(read_budget("b", Bytes(R"({"schema": 2, "rules": []})")), says("schema 2"));
}

}  // namespace etinspect::testing
