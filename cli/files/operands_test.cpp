#include <filesystem>
#include <fstream>

#include "testing/programs.h"

namespace etinspect::testing {
namespace {

/// A folder of files, given by name and content.
std::string folder_of(const Entries& files) {
  std::string folder = scratch("") + ".d";
  std::filesystem::create_directory(folder);
  for (const auto& [name, content] : files)
    std::ofstream(std::filesystem::path(folder) / name, std::ios::binary) << content;
  return folder;
}

std::string cnn_file(const std::string& name) { return content_of(program_file("cnn_xnnpack", name)); }

}  // namespace

TEST_CASE("operands are told by content, in any order, and a folder stands for its files", "[cli]") {
  const std::string dump = program_file("cnn_xnnpack", "run.etdp");
  const std::string record = program_file("cnn_xnnpack", "model.etrecord");
  const std::string program = program_file("cnn_xnnpack");
  const Json expected = report({dump, "--etrecord", record, "--pte", program})["rows"];
  CHECK(report({program, record, dump})["rows"] == expected);
  CHECK(report({data("programs/cnn_xnnpack")})["rows"] == expected);
  CHECK(report({data("programs/cnn_xnnpack"), record})["rows"] == expected);
  CHECK(parse_json(inspect({dump, "-", program, "--json"}, content_of(record)).out)["rows"] == expected);
  CHECK_THAT(refusal({dump, record, program_file("cnn_wide", "model.etrecord")}), says("are both ETRecords"));
  CHECK_THAT(refusal({dump, program, "--pte", program_file("cnn_wide")}), says("are both programs"));
  CHECK_THAT(refusal({"runs", program}), says("add a dump"));
}

TEST_CASE("a folder's strays are left out, but not a dump that went wrong", "[cli]") {
  const std::string log = console_log(cnn_file("run.etdp"));
  const Entries sound = {{"a.etdp", cnn_file("run.etdp")},
                         {"b.log", log},
                         {"a copy.etdp", cnn_file("run.etdp")},
                         {"split.py", "MAGIC = b'ED00'  # FRDAw in base64\n"},
                         {"notes.md", "See the Ethos-U PMU report, and ethosu_pmu_cycle_cntr: 600\n"},
                         {"plot.png", "version https://git-lfs.github.com/spec/v1\n"},
                         {"inputs.gz", "\x1f\x8b\x08 cut short"},
                         {"notes.txt", "etdump.bin"},
                         {"stderr", ""},
                         {".a.etdp", "x"}};
  CHECK(report({"runs", folder_of(sound), "--tick-unit", "ns"})["rows"].size() == 10);
  const auto with = [&](const std::string& name, const std::string& content) {
    Entries files = sound;
    files.emplace_back(name, content);
    return Arguments{"runs", folder_of(files)};
  };
  CHECK_THAT(refusal(with("c.etdp", "")), says("c.etdp: the file is empty"));
  CHECK_THAT(refusal(with("c.etdp", cnn_file("run.etdp").substr(0, 999))), says("c.etdp: truncated"));
  CHECK_THAT(refusal(with("c.log", log.substr(0, 999))), says("c.log: "));
  CHECK_THAT(refusal(with("c.etdp", std::string(512, '\0') + cnn_file("run.etdp").substr(512))),
             says("c.etdp: "));
  CHECK_THAT(refusal(with("b2.log", "HardFault\n")), says("b2.log: "));
  CHECK_THAT(refusal(with("crash.txt", "Ethos-U PMU report:\nHardFault\n")), says("crash.txt: "));
  CHECK_THAT(refusal(with("model.etrecord", "version https://git-lfs.github.com/spec/v1\n")),
             says("git lfs pull"));
  CHECK(report({"runs", folder_of({{"run1.txt", log}, {"run.txt", "an earlier report"}})})["rows"].size() ==
        10);
  CHECK_THAT(refusal({folder_of({{"notes.txt", "none"}})}), says("no dump in it"));
}

TEST_CASE("a report can be written into its folder again, but not over an input", "[cli]") {
  const std::string folder = folder_of({{"run", cnn_file("run.etdp")}, {"model", cnn_file("model.pte")}});
  for (const char* top : {"1", "2"})
    CHECK(inspect({folder, "--top", top, "-o", folder + "/report"}).status == 0);
  CHECK_THAT(refusal({"size", folder, "-o", folder + "/run"}), says("is an input"));
}

TEST_CASE("folders are pooled only if their records are the same", "[cli]") {
  const std::string copy = folder_of({{"run", cnn_file("run.etdp")}, {"record", cnn_file("model.etrecord")}});
  CHECK(report({"runs", data("programs/cnn_xnnpack"), copy})["rows"].size() == 10);
  CHECK_THAT(refusal({"runs", data("programs/cnn_wide"), copy}), says("are different ETRecords"));
}

}  // namespace etinspect::testing
