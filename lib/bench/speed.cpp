#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "bench/figures.h"
#include "bench/workloads.h"

namespace etinspect::bench {
namespace {

void print_against_peer(const Setting& setting, std::string_view work, const std::string& dump,
                        const std::string& record, int peer_rounds) {
  const CommandLine flags = {"--etdump_path", dump, "--etrecord_path", record};
  const Cost ours = side_by_side({CommandLine{setting.inspect} + flags}, 21).front();
  std::string beside = "no --peer | ";
  if (!setting.peer.empty()) {
    const CommandLine python = {setting.peer, "-m", "executorch.devtools.inspector.inspector_cli"};
    const Cost peer = side_by_side({python + flags}, peer_rounds).front();
    beside = fmt::format("Python Inspector: {} | {} times faster", cost_text(peer),
                         with_thousands(peer.seconds / ours.seconds));
  }
  print_line(fmt::format("| {} | {} | {} |", work, cost_text(ours), beside));
}

}  // namespace

void measure_speed(const Setting& setting) {
  const CommandLine inspect = {setting.inspect};
  const auto on = [&](const std::string& command, const std::string& dump, const std::string& record) {
    return inspect + applied(setting, {command}, {dump}, record);
  };
  const std::string mlp = setting.recording("mlp/run.etdp");
  const std::string mlp_record = setting.recording("mlp/model.etrecord");
  const std::string deep_record = setting.input("deep.etrecord");
  const std::string large = setting.input("deep_250.etdp");
  const std::string huge = setting.input("deep_2500.etdp");
  const std::string llama = setting.recording("programs/llama_8da4w/run.etdp.gz");
  const std::string llama_record = setting.recording("programs/llama_8da4w/model.etrecord");

  print_line("\n| Work | inspect | Beside it | Ratio |\n|---|---|---|---|");
  print_against_peer(setting, "`mlp`, 20 runs", mlp, mlp_record, 3);
  print_against_peer(setting, "`deep_transformer`, 610,000 events", large, deep_record, 1);
  print_ratio("The same, 6.1 million events, 425 MB", on("events", huge, deep_record), "`md5sum`",
              {"md5sum", huge}, 7);
  print_ratio("That as JSON", on("events", huge, deep_record) + CommandLine{"--json"}, "`md5sum`",
              {"md5sum", huge}, 7);
  print_ratio("`advise` on 610,000 events", on("advise", large, deep_record), "the profile",
              on("events", large, deep_record), 21);
  for (const std::string command : {"advise", "tokens"}) {
    print_ratio(fmt::format("`{}` on `llama_8da4w`", command), on(command, llama, llama_record),
                "the profile", on("events", llama, llama_record), 51);
  }
  print_ratio("An ETRecord with 1 GiB of weights", on("events", mlp, setting.input("heavy.etrecord")),
              "without them", on("events", mlp, mlp_record), 101);
  print_ratio("1,000 dumps pooled", inspect + on_pool(setting, {"events"}, 1000), "100 dumps",
              inspect + on_pool(setting, {"events"}, 100), 7);
  print_ratio("`trend` of a history of 1,000 points",
              inspect + CommandLine{"trend", setting.input("history_1000.ndjson")}, "100 points",
              inspect + CommandLine{"trend", setting.input("history_100.ndjson")}, 11);
  print_ratio("`tensors` over 1 GB", inspect + on_input(setting, {"tensors"}, "values"), "`md5sum`",
              {"md5sum", setting.input("values.bin")}, 3);
}

void measure_against_baseline(const Setting& setting) {
  // Both programs are copied first. A file straight from the linker sits in the page cache in smaller pieces
  // than a copy does, and so starts more slowly.
  const CommandLine ours = {setting.input("ours")};
  const CommandLine theirs = {setting.input("baseline")};
  std::filesystem::copy_file(setting.inspect, ours.front());
  std::filesystem::copy_file(setting.baseline, theirs.front());
  const auto print = [&](std::string_view work, const CommandLine& line, int rounds) {
    print_ratio(work, ours + line, "the baseline", theirs + line, rounds);
  };
  const auto deep = [&](const CommandLine& command, const std::string& dump) {
    return applied(setting, command, {setting.input(dump)}, setting.input("deep.etrecord"));
  };
  print_line("\n| Work | inspect | Beside it | Ratio |\n|---|---|---|---|");
  for (const std::string name : {"mlp", "mobilenet_v2_xnnpack"}) {
    print(fmt::format("`{}`", name),
          applied(setting, {"events"}, {setting.recording(name + "/run.etdp")},
                  setting.recording(name + "/model.etrecord")),
          201);
  }
  print("610,000 events", deep({"events"}, "deep_250.etdp"), 41);
  print("6.1 million events", deep({"events"}, "deep_2500.etdp"), 41);
  print("That as JSON", deep({"events", "--json"}, "deep_2500.etdp"), 41);
  print("1,000 dumps pooled", on_pool(setting, {"events"}, 1000), 41);
  print("`tensors` over 1 GB", on_input(setting, {"tensors"}, "values"), 41);
  print("`diff`, ten dumps a side", on_pool(setting, {"diff"}, 10), 51);
  for (const CommandLine& command : dump_commands())
    print(fmt::format("`{}`, 10,000 nodes", join(command, " ")), on_input(setting, command, "chain_nodes"),
          41);
}

}  // namespace etinspect::bench
