#include "load/log/log_text.h"

#include <fmt/format.h>
#include <zlib.h>

#include "load/container/dump_file.h"
#include "load/log/byte_counts.h"
#include "load/log/console_log.h"
#include "load/log/runner_stats.h"
#include "load/log/stamps.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// One line for each `width` characters of `text`, made by `frame` from its number and its piece.
template <typename Frame>
std::string in_pieces(std::string_view text, std::size_t width, Frame frame) {
  std::string log;
  for (std::size_t at = 0; at < text.size(); at += width)
    log += frame(at / width, text.substr(at, width)) + "\n";
  return log;
}

std::string as_gzip(const std::string& content) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, static_cast<uLong>(content.size())), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(content.data()));
  stream.avail_in = static_cast<uInt>(content.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string in_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

std::string pmu_session(const std::string& cycles) {
  return "I Starting running 10 inferences...\nI Ethos-U PMU report:\nI ethosu_pmu_cycle_cntr : " + cycles +
         "\n";
}

}  // namespace

TEST_CASE("a log's lines are the same whatever ends or colours them", "[load]") {
  const LogText log(Bytes("one\r\n\x1b[32mtwo\x1b[0m\r\r\n\nthree\rfour"), {"two"});
  std::vector<std::string_view> lines;
  for (auto line = log.first_line(); line; line = log.line_after(*line)) lines.push_back(*line);
  REQUIRE(lines == std::vector<std::string_view>{"one", "two", "", "three", "four"});
  CHECK(log.line_before(lines[1]) == "one");
  CHECK(log.number_of(lines[3]) == 4);
  CHECK((log.is_cut(lines[4]) && !log.is_cut(lines[3])));
  CHECK(LogText(Bytes("one\n"), {"two"}).view().empty());
}

TEST_CASE("every reader of a log takes every way of storing it", "[load]") {
  const std::string text = pmu_session("6000") + "I method_allocator_planned:  2048 bytes\n" +
                           R"(PyTorchObserver {"prompt_tokens":64,"generated_tokens":30})" + "\n";
  std::string entries;
  for (const std::string_view line : split(text, '\n'))
    entries += Json{{"at", "2026-12-01 10:00"}, {"text", line}, {"id", "5f0c"}}.dump() + "\n";
  for (const std::string& stored :
       {text, as_gzip(text), in_utf16(text), as_gzip(in_utf16(entries)), entries, Json{{"out", text}}.dump(2),
        "10:00 harness: " + Json{{"out", text}}.dump() + "\n"}) {
    INFO(stored);
    CHECK(read_generations(Bytes(stored)).at(0).prompt_tokens == 64);
    CHECK(read_console_log(Bytes(stored))
              .counter_sessions.at(0)
              .counters.at("ethosu_pmu_cycle_cntr")
              .per_inference == 600);
    ByteCounts counts;
    read_byte_counts(Bytes(stored), counts);
    CHECK(counts == ByteCounts{{"method_allocator_planned", 2048}});
  }
}

TEST_CASE("a dump is read beside ids of its own width, and in any spelling of base64", "[load]") {
  const std::string dump = make_dump({kernel_run({{"add", 5}, {"mul", 7}, {"sub", 9}})});
  const std::string plain = encode_base64(dump);
  const std::string url_safe = replaced(replaced(plain, "/", "_"), "+", "-");
  REQUIRE(url_safe != plain);
  const auto logcat = [](std::size_t number, std::string_view piece) {
    return fmt::format("10:00:{}.5 I app: {}", number, piece);
  };
  const auto check_reads = [&](const std::string& log) {
    INFO(log);
    CHECK((unwrap_dumps("log", Bytes(log)).at(0).bytes.view() == std::string_view(dump).substr(4)));
  };
  for (const std::string& encoded : {plain, url_safe, replaced(url_safe, "=", "")}) {
    check_reads("boot\netdump=" + encoded + "\ndone\n");
    check_reads(in_pieces(encoded, 76, logcat) + "I app: done\n");
    check_reads(in_pieces(encoded, 32, [](std::size_t number, std::string_view piece) {
      const std::string id = fmt::format("{:032x}", number * 977);
      return Json{{"trace", id}, {"message", piece}, {"span", id}}.dump() + "\n" +
             Json{{"trace", id}, {"message", "battery low"}}.dump();
    }));
    check_reads(in_pieces(encoded, 32, [](std::size_t number, std::string_view piece) {
      return fmt::format("level=info msg={} trace={:032x}", piece, number * 977);
    }));
  }
  // Some width cuts each escape at each place.
  const std::string lines =
      in_pieces(plain, 76, [](std::size_t, std::string_view piece) { return std::string(piece); });
  for (const std::string& escaped : {replaced(replaced(plain, "/", "\\/"), "=", "\\u003d"),
                                     replaced(replaced(lines, "/", "\\u002f"), "\n", "\\n")}) {
    for (std::size_t width = 60; width < 90; ++width)
      check_reads(in_pieces(R"({"etdump": ")" + escaped + R"(", "board": "a b"})", width, logcat));
  }
}

TEST_CASE("a log without a dump gives each session's counters, and none that may be cut", "[load]") {
  const auto sessions_in = [](const std::string& log) {
    return read_console_log(Bytes(log)).counter_sessions;
  };
  const std::string first = pmu_session("6000 (600.00 per inference)");
  const std::vector<Dump> two = sessions_in(first + pmu_session("7000 (700.00 per inference)"));
  REQUIRE(two.size() == 2);
  CHECK(two[1].counters.at("ethosu_pmu_cycle_cntr").per_inference == 700);
  CHECK(!two[1].lost_session);
  for (const char* crash :
       {"I Starting running 10 inferences...\n", "F [executorch:main.cpp:1 main()] Hard fault\n"})
    CHECK(sessions_in(first + crash).at(0).lost_session);
  CHECK(sessions_in(pmu_session("60\n00")).empty());
  for (std::size_t length = 0; length < first.size(); ++length) {
    for (const Dump& session : sessions_in(first.substr(0, length)))
      CHECK(session.counters.at("ethosu_pmu_cycle_cntr").per_inference == 600);
  }
}

TEST_CASE("a stamp is recognised whatever its numbers", "[load]") {
  CHECK(without_stamp("[ 10.5] text", "[  9.25] ") == "text");
  CHECK(without_stamp("other text", "[  9.25] ") == "other text");
  CHECK(without_shared_stamp("10:01 I app: ABCD", "9:59 I app: Again {") == "ABCD");
}

TEST_CASE("copies of a dump count once, and sessions with other counters do not", "[load]") {
  const std::string dump = make_dump({kernel_run({{"add", 5}})});
  const auto kept_of = [](const std::vector<std::string>& files) {
    std::vector<Dump> dumps;
    dumps.reserve(files.size());
    for (const std::string& file : files) dumps.push_back(unwrap_dumps("", Bytes(file)).at(0));
    drop_copies(dumps);
    return dumps;
  };
  CHECK(kept_of({dump, as_gzip(dump), encode_base64(dump), make_dump({kernel_run({{"add", 6}})})}).size() ==
        2);
  const std::string log = console_log(dump, pmu_session("6000"));
  CHECK(kept_of({log, log, console_log(dump, pmu_session("7000"))}).size() == 2);
  const std::vector<Dump> merged = kept_of({dump, log, log + "I Starting running\n"});
  REQUIRE(merged.size() == 1);
  CHECK((merged[0].counters.size() == 1 && merged[0].lost_session));
}

}  // namespace etinspect::testing
