#include "load/container/dump_file.h"

#include <fmt/format.h>

#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::string each_line(const std::string& text,
                      const std::function<std::string(std::size_t, std::string_view)>& change) {
  std::string changed;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) changed += change(number++, line);
  return changed;
}

std::string wrapped_at(const std::string& text, std::size_t width) {
  return each_line(text, [&](std::size_t, std::string_view line) {
    std::string lines;
    for (std::size_t at = 0; at < line.size(); at += width)
      lines += std::string(line.substr(at, width)) + "\n";
    return lines;
  });
}

std::string stamped(const std::string& text) {
  return each_line(text, [](std::size_t number, std::string_view line) {
    return fmt::format("\x1b[32m[{:5}.120]\x1b[0m {}\r\n", number, line);
  });
}

std::string as_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

}  // namespace

TEST_CASE("a dump is the same however it travelled", "[load]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  const std::string encoded = encode_base64(dump);
  const std::string log = console_log(dump, "boot\necho \"hello there\"\n");
  const std::map<std::string, std::string> forms = {
      {"no prefix", dump.substr(4)},
      {"padded", dump + std::string(4096, '\0')},
      {"memory image", std::string(999, '\0') + dump},
      {"base64", wrapped_at(encoded, 76)},
      {"log", log},
      {"stamped log", stamped(log)},
      {"wrapped log", wrapped_at(log, 80)},
      {"wrapped, then stamped", stamped(wrapped_at(log, 37))},
      {"UTF-16", as_utf16(log)},
      {"release 0.7", fmt::format("#---\necho \"{}\" | base64 -d >etdump.bin\n#---\n", encoded)},
      {"release 0.6",
       stamped(fmt::format("#---\nbase64 -i -d <<<\"\\\n{}\\\n\" >etdump.bin\n#---\n", encoded))},
  };
  for (const auto& [name, content] : forms) {
    INFO(name);
    const std::vector<Dump> dumps = unwrap_dumps(name, Bytes(content));
    REQUIRE(dumps.size() == 1);
    CHECK((dumps[0].bytes.view() == dump.substr(4)));
    CHECK((dumps[0].tick_unit == Unit::kCycles) ==
          (contains(name, "log") || contains(name, "stamped") || name == "UTF-16"));
  }
  CHECK(unwrap_dumps("gz", Bytes::of_file(data("deep_transformer/run.etdp.gz"))).front().bytes.size() ==
        4'253'356);
}

TEST_CASE("every dump on a line of JSON is found", "[load]") {
  for (const std::size_t width : {76, 100'000}) {
    const auto text = [&](const std::string& name) {
      return std::string(trim(wrapped_at(encode_base64(content_of(data(name + "/run.etdp"))), width)));
    };
    const std::string log =
        Json{{"file", "C:\\src\\runner.cpp"}, {"dumps", {text("mlp"), text("cnn")}}}.dump();
    CHECK(unwrap_dumps("log", Bytes(log)).size() == 2);
    CHECK(unwrap_dumps("log", Bytes(replaced(log, "/", "\\/"))).size() == 2);
  }
}

TEST_CASE("a log reads the same when it is stored in JSON", "[load]") {
  const std::string dump = content_of(data("mobilenet_v2_xnnpack/run.etdp"));
  const std::string session =
      console_log(dump, "I Starting running\r\nethosu_pmu_cycle_cntr : 7\necho \"" +
                            encode_base64(std::string(30'000, '?')) + "\" | base64 -d >debug_buffer.bin\n");
  const auto docker = [](std::size_t, std::string_view line) {
    std::string entries;
    const std::string whole = std::string(line) + "\n";
    for (std::size_t at = 0; at < whole.size(); at += 16384)
      entries += Json{{"log", whole.substr(at, 16384)}, {"stream", "stdout"}, {"time", "2026"}}.dump() + "\n";
    return entries;
  };
  const auto journald = [](std::size_t, std::string_view line) {
    const Json message = contains(line, "\r") ? Json(std::vector<int>(line.begin(), line.end())) : Json(line);
    return Json{{"__CURSOR", "s=1"}, {"_PID", "42"}, {"MESSAGE", message}}.dump() + "\n";
  };
  const auto structured = [](std::size_t number, std::string_view line) {
    return Json{{"msg", "uart"}, {"line", number}, {"output", line}}.dump() + "\n";
  };
  const auto pretty = [&](std::size_t number, std::string_view line) {
    return "\x1e" + Json::parse(journald(number, line)).dump(2) + "\n";
  };
  for (const bool crashes : {false, true}) {
    const std::string log = session + (crashes ? "I Starting running\r\n" : "");
    const std::string document = Json{{"out", log}}.dump();
    for (const std::string& stored :
         {each_line(log, docker), each_line(log, journald), Json{{"message", "ok"}, {"out", log}}.dump(2),
          Json(split(log, '\n')).dump(), "10:00 harness: " + document,
          document.substr(0, document.size() - 2), each_line(document, docker), each_line(log, pretty),
          each_line(log, structured), each_line(stamped(log), journald)}) {
      const std::vector<Dump> dumps = unwrap_dumps("log", Bytes(stored));
      REQUIRE(dumps.size() == 1);
      CHECK(dumps[0].tick_unit == Unit::kCycles);
      CHECK(dumps[0].counters.at("ethosu_pmu_cycle_cntr").total == 7);
      CHECK(dumps[0].debug_buffer->view() == std::string(30'000, '?'));
      CHECK(dumps[0].lost_session == crashes);
    }
  }
}

TEST_CASE("a fatal error is noticed in a line of JSON that was cut", "[load]") {
  const std::string log = Json{{"log", console_log(make_dump({kernel_run({{"add", 5}})}))}}.dump() + "\n" +
                          R"({"log":"F [executorch:main.cpp:1 main()] Hard fault\n","str)";
  CHECK(unwrap_dumps("log", Bytes(log)).at(0).lost_session);
}

TEST_CASE("a gzipped dump may be joined to a plain one", "[load]") {
  const std::string plain = content_of(data("mlp/run.etdp"));
  const std::string gzipped = content_of(data("programs/llama_8da4w/chat.etdp.gz"));
  CHECK(unwrap_dumps("", Bytes(plain + gzipped)).size() == 2);
  CHECK(unwrap_dumps("", Bytes(gzipped + plain)).size() == 2);
}

TEST_CASE("a dump is found in anyone's log", "[load]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  const std::string encoded = encode_base64(dump);
  const auto framed = [](const std::string& text, std::size_t width, const auto& frame) {
    return each_line(wrapped_at(text, width), [&](std::size_t number, std::string_view line) {
      return line.empty() ? "" : frame(number, line);
    });
  };
  const auto logcat = [](std::size_t number, std::string_view line) {
    return fmt::format(
        "12-25 10:00:{:02}.120  4242  4242 I etdump  : {}\n{}", number % 60, line,
        number % 7 == 1 ? "12-25 10:00:01.121   977  1003 W vold    : /storage/emulated/0 is busy\n" : "");
  };
  for (const std::size_t width : {16, 63, 64, 76, 120, 1000, 100'000}) {
    const std::string lines = wrapped_at(encoded, width);
    const std::map<std::string, std::string> logs = {
        {"markers", "boot\nBEGIN size=9\n" + lines + "END\ndone\n"},
        {"prompt",
         "device:/data $ base64 run.etdp\r\n" + replaced(lines, "\n", "\r\n") + "device:/data $ exit"},
        {"certutil", as_utf16("-----BEGIN CERTIFICATE-----\n" + lines + "-----END CERTIFICATE-----\n")},
        {"label", "[boot] ok\ndump=" + lines + "bye!"},
        {"logcat", framed(encoded, width, logcat)},
        {"hex offsets", framed(encoded, width,
                               [](std::size_t number, std::string_view line) {
                                 return fmt::format("{:04x}: {} |\n", number, line);
                               })},
        {"JSON", framed(encoded, width,
                        [](std::size_t number, std::string_view line) {
                          return fmt::format("{{\"n\": {}, \"msg\": \"{}\"}}\n", number, line);
                        })},
        {"JSON-escaped", R"({"etdump": ")" +
                             replaced(replaced(replaced(lines, "/", "\\/"), "\n", "\\n"), "=", "\\u003d") +
                             "\"}"},
        {"URL-safe", replaced(replaced(replaced(lines, "/", "_"), "+", "-"), "=", "")},
        {"Windows path",
         framed(encoded, width,
                [](std::size_t, std::string_view line) { return fmt::format("C:\\new\\run> {}\n", line); })},
        {"wrapped twice", "log:\n" + stamped(wrapped_at(lines, 50))},
        {"padded", "log:\n" + wrapped_at(encode_base64(dump + std::string(500, '\0')), width)},
        {"interrupted", wrapped_at(console_log(dump), 80).insert(12 + 10 * 81, "watchdog fed again\n")},
    };
    for (const auto& [name, log] : logs) {
      INFO(name << " at " << width);
      const std::vector<Dump> dumps = unwrap_dumps(name, Bytes(log));
      REQUIRE(dumps.size() == 1);
      CHECK((dumps[0].bytes.view() == dump.substr(4)));
    }
  }
  const std::string zipped = wrapped_at(encode_base64(content_of(data("deep_transformer/run.etdp.gz"))), 76);
  CHECK(unwrap_dumps("gz", Bytes("$ gzip -c run.etdp | base64\n" + zipped + "$ exit\n")).at(0).bytes.size() ==
        4'253'356);

  const std::string log = framed(encoded, 64, logcat);
  const std::string other = framed(encode_base64(make_dump({kernel_run({{"add", 5}})})), 64, logcat);
  CHECK(unwrap_dumps("two", Bytes(log + other)).size() == 2);
  const std::size_t line = log.find('\n') + 1;
  CHECK_THROWS_WITH(
      unwrap_dumps("lost", Bytes(log.substr(0, line) + log.substr(log.find('\n', line) + 1) + other)),
      says("truncated by 48 bytes"));
}

TEST_CASE("a zeroed sector is never passed over in silence", "[load]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  std::size_t warned = 0;
  for (std::size_t at = 512; at + 512 <= dump.size(); at += 128) {
    INFO(at);
    const Result result = inspect({scratch(std::string(dump).replace(at, 512, 512, '\0'))});
    CHECK_THAT(result.err, says("zeros"));
    warned += result.status == 0 && contains(result.err, "[lost-runs]") ? 1 : 0;
  }
  CHECK(warned > 0);
}

TEST_CASE("a record that was unzipped and zipped again reads like the original", "[load]") {
  const Json expected = report(linked("mlp"))["rows"];
  const Entries original = entries_of_zip(Bytes::of_file(data("mlp/model.etrecord")));
  for (const std::string folder : {"./", "model/", "out\\model\\", "./out/model/"}) {
    INFO(folder);
    Entries entries = {{folder, ""}, {"__MACOSX/._model", "finder"}, {"README", "notes"}};
    for (const auto& [name, content] : Entries(original.rbegin(), original.rend()))
      entries.emplace_back(folder + (folder.ends_with('\\') ? replaced(name, "/", "\\") : name), content);
    entries.emplace_back(folder + "edge_dialect_exported_program/.DS_Store", "finder");
    entries.emplace_back(folder + "edge_dialect_exported_program/._forward", "finder");
    const std::string again = make_zip(entries, {.deflated = true});
    CHECK(kind_of(again) == FileKind::kRecord);
    CHECK(report({data("mlp/run.etdp"), "--etrecord", scratch(again)})["rows"] == expected);
    CHECK(inspect({"compare", data("mlp/debug.etdp"), "--debug-buffer", data("mlp/debug.bin"), "--etrecord",
                   scratch(again)})
              .status == 0);
  }
  const std::string wrapped = make_zip({{"model.etrecord", content_of(data("mlp/model.etrecord"))}});
  CHECK_THAT(refusal({data("mlp/run.etdp"), "--etrecord", scratch(wrapped)}), says("unpack it"));
}

TEST_CASE("a lone surrogate in a stack trace does not refuse a record", "[load]") {
  const std::string record = changed_record("mlp", [](const std::string&, std::string& content) {
    content = replaced(content, "models.py", "m\\udcb5.py");
  });
  CHECK_THAT(inspect({data("mlp/run.etdp"), "--etrecord", record, "--json"}).out, says("m\uFFFD.py"));
}

TEST_CASE("a graph's long strings are checked like its short ones", "[load]") {
  for (const char* damaged : {"edge.ops.\xff", "edge.ops.\x1b"}) {
    const std::string record = changed_record("mlp", [&](const std::string&, std::string& content) {
      content = replaced(content, "edge.ops.aten", damaged);
    });
    CHECK_THAT(refusal({"graph", record}), says("bad JSON"));
  }
}

TEST_CASE("each dump in a log keeps its own buffer and counters", "[load]") {
  const std::string dump = make_dump({kernel_run({{"add", 5}})});
  const std::string first =
      "I [etdump] ethosu_pmu_cycle_cntr : 600 (300.00 per inference)\nI ethosu_pmu_cntr0 : 8\n"
      "I Ethos-U PMU Events:[ETHOSU_PMU_NPU_ACTIVE, ETHOSU_PMU_NPU_IDLE]\necho \"AQID\" | base64 -d "
      ">debug_buffer.bin\n";
  const std::vector<Dump> dumps = unwrap_dumps(
      "uart", Bytes(console_log(dump, first) + console_log(dump, "ethosu_pmu_cycle_cntr : 7\n")));
  REQUIRE(dumps.size() == 2);
  CHECK(dumps[0].debug_buffer->view() == "\1\2\3");
  CHECK(dumps[0].counters.at("ethosu_pmu_cycle_cntr").per_inference == 300);
  CHECK(dumps[0].counters.at("ETHOSU_PMU_NPU_ACTIVE").total == 8);
  CHECK(dumps[1].name == "uart#1");
  CHECK(!dumps[1].debug_buffer);
  CHECK(dumps[1].counters.at("ethosu_pmu_cycle_cntr").total == 7);
}

TEST_CASE("counters survive wrapping at any width", "[load]") {
  const std::string log = console_log(
      make_dump({kernel_run({{"add", 5}, {"mul", 5}, {"sub", 5}})}),
      "I [executorch:arm_perf_monitor.cpp:188] ethosu_pmu_cycle_cntr : 60000000 (6000000.00 per inference)\n"
      "I [executorch:arm_perf_monitor.cpp:193] ethosu_pmu_cntr0 : 87654321\n"
      "I [executorch:arm_perf_monitor.cpp:199] Ethos-U PMU Events:[ETHOSU_PMU_NPU_ACTIVE, "
      "ETHOSU_PMU_NPU_IDLE]\n");
  const auto stamped_unevenly = [](const std::string& text) {
    return each_line(text, [](std::size_t number, std::string_view line) {
      return fmt::format("{}:00.5 {}\n", number, trim(line));
    });
  };
  const std::string coloured = each_line(
      log, [](std::size_t, std::string_view line) { return fmt::format("\x1b[0;32m{}\x1b[0m\n", line); });
  for (std::size_t width = 32; width <= 120; ++width) {
    for (const std::string& form :
         {wrapped_at(log, width), wrapped_at(coloured, width),
          replaced(wrapped_at(log, width), "\n", " \n\r"), stamped(wrapped_at(log, width)),
          wrapped_at(stamped_unevenly(log), width), stamped_unevenly(wrapped_at(log, width))}) {
      INFO(form);
      const Dump dump = unwrap_dumps("uart", Bytes(form)).at(0);
      CHECK(dump.counters.at("ethosu_pmu_cycle_cntr").total == 60'000'000);
      CHECK(dump.counters.at("ethosu_pmu_cycle_cntr").per_inference == 6'000'000);
      CHECK(dump.counters.at("ETHOSU_PMU_NPU_ACTIVE").total == 87'654'321);
    }
  }
}

TEST_CASE("a log that is cut short says so", "[load]") {
  const std::string log = console_log(make_dump({kernel_run({{"add", 5}})}));
  const std::string cut = scratch(log.substr(0, log.find("python3")));
  CHECK(warns(report({cut}), "cut-log"));
  CHECK(report({cut, "--tick-unit", "cycles"})["warnings"].empty());
  CHECK(report({scratch(log)})["warnings"].empty());
  const std::string counter = "ethosu_pmu_cycle_cntr : 7\n";
  CHECK(warns(report({scratch(counter + log + counter)}), "cut-log"));
}

TEST_CASE("a file that is no whole dump is refused with the cause", "[load]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  const auto cause = [](const std::string& content) { return refusal({scratch(content)}); };
  CHECK_THAT(cause(""), says("empty") && says("EXECUTORCH_ENABLE_EVENT_TRACER"));
  CHECK_THAT(cause(make_zip({{"run.etdp", dump}})), says("unpack it"));
  CHECK_THAT(cause(std::string("run.etdp").append(249, '\0').append("ustar").append(250, '\0') + dump),
             says("tar archive") && says("unpack it"));
  for (const std::string name : {"float16", "bfloat16"})
    CHECK_THAT(refusal({data("half_values/" + name + ".etdp")}), says("cannot log a float16"));
  CHECK_THAT(cause(dump.substr(0, dump.size() - 100)), says("truncated by 100 bytes"));
  CHECK_THAT(cause(replaced(dump, "\n", "\r\n")), says("text mode"));
  CHECK_THAT(cause(console_log(dump).substr(0, 5000)), says("truncated"));
  CHECK_THAT(cause(wrapped_at(console_log(dump), 80).insert(20 + 10 * 81, "watchdog")), says("mixed into"));
  CHECK_THAT(cause(content_of(data("deep_transformer/run.etdp.gz")).substr(0, 999)),
             says("gzip data is truncated"));
  CHECK_THAT(cause("version https://git-lfs.github.com/spec/v1\n"), says("LFS"));
  CHECK_THAT(cause("a log without a dump\n"), says("is not an ETDump"));
  CHECK_THAT(refusal({"runs", data("mlp/model.pte")}), says(".pte), not an ETDump"));
  CHECK_THAT(refusal({data("mlp/model.etrecord"), "--etrecord", data("mlp/run.etdp")}),
             says("is an ETRecord"));
  CHECK_THAT(refusal({data("absent.etdp")}), says("absent.etdp: no such file"));
  CHECK_THAT(refusal({data("scripts")}), says("is a directory"));
}

TEST_CASE("decompression has a limit", "[load]") {
  CHECK_NOTHROW(check_inflation(100 << 20, 1ULL << 32));
  CHECK_THROWS_WITH(check_inflation(1 << 20, 1ULL << 30), says("limit"));
}

TEST_CASE("a dump is read from padded chunks, and up to a prompt on its last line", "[load]") {
  const std::string dump = content_of(data("mlp/run.etdp"));
  const auto in_lines = [&](std::size_t bytes) {
    std::string log = "boot";
    for (std::size_t at = 0; at < dump.size(); at += bytes)
      log += "\n" + encode_base64(dump.substr(at, bytes));
    return log;
  };
  for (const std::string& log :
       {in_lines(256) + "\nend\n", in_lines(57) + "root@board:/ # ", in_lines(48) + "END\n"})
    CHECK((unwrap_dumps("log", Bytes(log)).front().bytes.view() == std::string_view(dump).substr(4)));
}

}  // namespace etinspect::testing
