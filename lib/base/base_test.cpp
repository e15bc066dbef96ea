#include <atomic>

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/pattern.h"
#include "base/slice.h"
#include "base/units.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("slices select as Python's do", "[base]") {
  const auto chosen = [](std::string_view text) {
    std::string digits;
    for (std::size_t i = 0; i < 6; ++i) digits += parse_slice(text).selects(i, 6) ? std::to_string(i) : "";
    return digits;
  };
  CHECK(chosen("1:") == "12345");
  CHECK(chosen(":2") == "01");
  CHECK(chosen("1::2") == "135");
  CHECK(chosen("-2:") == "45");
  CHECK(chosen(":-4") == "01");
  CHECK(chosen("4:1:-2") == "24");
  CHECK(chosen("-99:99") == "012345");
  CHECK_THROWS_WITH(parse_slice("3"), says("ambiguous"));
  CHECK_THROWS_WITH(parse_slice("::0"), says("not a slice"));
}

TEST_CASE("a time reads the same however it is typed", "[base]") {
  for (const char* text : {"12ms", "12 ms", "12MS", "0.012s", "12000us", "12000 µs", "1.2e7ns", "12\u00A0ms",
                           "12 milliseconds", "12,000,000 ns"}) {
    INFO(text);
    CHECK(in_unit(parse_quantity(text), {}, Unit::kMs) == close_to(12));
  }
  CHECK(parse_quantity("6M cycles").value == 6e6);
  CHECK(parse_percentage("5 %") == close_to(0.05));
  CHECK(parse_frequency("250MHz") == 250e6);
  CHECK(in_unit(parse_quantity("1ms"), {Unit::kCycles, 250e6}, Unit::kCycles) == close_to(250'000));
}

TEST_CASE("a quantity that could mean two things is refused", "[base]") {
  CHECK_THROWS_WITH(parse_quantity("1,500ms"), says("ambiguous"));
  CHECK_THROWS_WITH(parse_quantity("1,5ms"), says("ambiguous"));
  CHECK_THROWS_WITH(parse_percentage("5"), says("not a percentage"));
  CHECK_THROWS_WITH(parse_quantity("-1ms"), says("0 or more"));
  CHECK_THROWS_WITH(in_unit(parse_quantity("12"), {}, Unit::kMs), says("needs a unit"));
  CHECK_THROWS_WITH(in_unit(parse_quantity("12ms"), {Unit::kCycles}, Unit::kCycles), says("--frequency"));
}

TEST_CASE("printable text holds no control character and no broken UTF-8", "[base]") {
  CHECK(printable("a\x1b[31m\n\xff层\xc2\x9b") == "a\\x1b[31m\\n\uFFFD层\\x9b");
  CHECK(json_text("\xc2\x9b\xff") == "\"\\u009b\uFFFD\"");
}

TEST_CASE("a pattern answers at once, or says why it cannot", "[base]") {
  CHECK(Pattern("^(?!.*relu)(?i)CONV").found_in("conv1"));
  CHECK(!Pattern("^(?!.*relu)conv").found_in("conv_relu"));
  CHECK(Pattern("^.\\.x$").found_in("层.x"));
  CHECK(
      Pattern("b$").found_in("a\xff"
                             "b"));
  CHECK(Pattern("^$").found_in({}));
  const std::string name = "features.inverted_residual_block_number_17.convolution.weight";
  CHECK(!Pattern(R"(^(\w+\.?)+conv$)").found_in(name));
  CHECK(Pattern(R"(^(\w+\.?)+conv$|weight)").found_in(name));
  CHECK_THROWS_WITH(Pattern(R"(^(\w+\.?)+\1conv$)").found_in(name), says("too many steps"));
  CHECK_THROWS_WITH(Pattern("conv["), says("not a regular expression"));
  CHECK_THROWS_WITH(Pattern("(((((.?){20}){20}){20}){20})z"), says("too large") && !says("backslash"));
}

TEST_CASE("Python's bare infinities are read, but not inside strings", "[base]") {
  CHECK(parse_json(R"([Infinity, -Infinity, NaN, "a \" NaN \\", NaN])") ==
        Json::parse(R"(["inf", "-inf", null, "a \" NaN \\", null])"));
  CHECK_THROWS_WITH(parse_json(std::string(100'000, '[')), says("limit of 200 levels"));
}

TEST_CASE("half a surrogate pair is one unknown character", "[base]") {
  CHECK(parse_json(R"(["a\udcb5b", "\ud83d\ude00\uD83D", "\\udcb5"])") ==
        Json{"a\uFFFDb", "\U0001F600\uFFFD", "\\udcb5"});
}

TEST_CASE("parallel work reports the failure that serial work would", "[base]") {
  std::atomic<std::size_t> total = 0;
  parallel_for(100, 4, [&](std::size_t i) { total += i; });
  CHECK(total == 4950);
  const auto fail_from_seven = [](std::size_t i) {
    if (i >= 7) fail("task {}", i);
  };
  CHECK_THROWS_WITH(parallel_for(100, 4, fail_from_seven), "task 7");
}

}  // namespace etinspect::testing
