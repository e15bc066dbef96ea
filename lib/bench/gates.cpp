// How often `diff` gives the right verdict. Each draw picks a few of a recording's many processes at random,
// and runs the gate on their dumps.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <random>
#include <set>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json.h"
#include "bench/figures.h"
#include "bench/sections.h"

namespace etinspect::bench {
namespace {

constexpr std::size_t kProcessesInADraw = 7;
constexpr std::array kThresholdPercents = {1, 2, 3, 5};
constexpr int kStatusPassed = 0;
constexpr int kStatusFailed = 1;
constexpr int kStatusUndecided = 3;

/// The dumps of two builds. Those at one position are from one process, or else from neighbouring ones.
struct RecordedBuilds {
  CommandLine base;
  CommandLine changed;
  CommandLine options;
};

CommandLine sorted_dumps_in(const std::filesystem::path& folder) {
  CommandLine dumps;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().find(".etdp") != std::string::npos)
      dumps.push_back(entry.path().string());
  }
  std::ranges::sort(dumps);
  return dumps;
}

bool holds_pairs(const std::filesystem::path& model) { return std::filesystem::exists(model / "unchanged"); }

RecordedBuilds recorded_builds(const std::filesystem::path& model, const std::string& change) {
  if (holds_pairs(model))
    return {sorted_dumps_in(model / change / "base"), sorted_dumps_in(model / change / "new"), {}};
  return {sorted_dumps_in(model / "base/repeats"),
          sorted_dumps_in(model / (change == "unchanged" ? "base" : change) / "repeats"),
          {"--warmup", "1"}};
}

struct GateAnswer {
  int status = 0;
  /// The figure that decided.
  double change = 0;
  std::string top_row;
};

GateAnswer ask_gate(const Setting& setting, const RecordedBuilds& builds, int threshold_percent) {
  const std::string report = setting.input("gate.json");
  const int status =
      status_of(CommandLine{setting.inspect, "diff", "--fail-above", fmt::format("{}%", threshold_percent),
                            "--top", "1", "-o", report} +
                builds.options + CommandLine{"--base"} + builds.base + CommandLine{"--new"} + builds.changed);
  if (status == 2) fail("the gate refused the recordings beside {}", builds.base.front());
  const Json document = parse_json(Bytes::of_file(report).view());
  return {status, number_in(member(member(member(document, "total"), "decided_by"), "change")),
          text_in(member(member(document, "rows").at(0), "key"))};
}

/// Without `is_paired`, the builds get different processes, so that they share no noise.
RecordedBuilds draw_processes(const RecordedBuilds& all, bool is_paired, std::mt19937& dice) {
  std::vector<std::size_t> order(std::min(all.base.size(), all.changed.size()));
  if (order.size() < 2 * kProcessesInADraw)
    fail("the benchmark needs {} dumps of each build", 2 * kProcessesInADraw);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, dice);
  RecordedBuilds drawn{.options = all.options};
  for (std::size_t i = 0; i < kProcessesInADraw; ++i) {
    drawn.base.push_back(all.base[order[i]]);
    drawn.changed.push_back(all.changed[order[is_paired ? i : kProcessesInADraw + i]]);
  }
  return drawn;
}

/// Prints one row: at each threshold, the percentages of draws that failed and that were undecided.
void measure_change(const Setting& setting, const std::filesystem::path& model, const std::string& change,
                    bool is_paired) {
  const RecordedBuilds all = recorded_builds(model, change);
  const bool is_slower = change != "unchanged";
  const GateAnswer truth = is_slower ? ask_gate(setting, all, kThresholdPercents.front()) : GateAnswer();
  std::array<std::array<int, kStatusUndecided + 1>, kThresholdPercents.size()> counts{};
  int same_top_rows = 0;
  std::mt19937 dice(1);
  for (int draw = 0; draw < setting.draws; ++draw) {
    const RecordedBuilds drawn = draw_processes(all, is_paired, dice);
    // What passes a threshold passes every higher one, and what fails it fails every lower one. So the asking
    // starts at the end that is likeliest to settle the rest.
    const int settling_status = is_slower ? kStatusFailed : kStatusPassed;
    std::optional<GateAnswer> answer;
    for (std::size_t step = 0; step < counts.size(); ++step) {
      const std::size_t at = is_slower ? counts.size() - 1 - step : step;
      if (is_slower && kThresholdPercents.at(at) >= 100 * truth.change) continue;
      if (!answer || answer->status != settling_status)
        answer = ask_gate(setting, drawn, kThresholdPercents.at(at));
      ++counts.at(at).at(static_cast<std::size_t>(answer->status));
    }
    if (answer && answer->top_row == truth.top_row) ++same_top_rows;
  }
  const auto share = [&](int count) { return fmt::format("{:.1f}", 100.0 * count / setting.draws); };
  std::string row =
      fmt::format("| `{}` | {} | {} |", model.filename().string(), is_paired ? "paired" : "separate",
                  is_slower ? fmt::format("{} {:+.1f}%", change, 100 * truth.change) : change);
  for (const auto& count : counts)
    row += std::ranges::max(count) == 0
               ? " |"
               : fmt::format(" {} / {} |", share(count[kStatusFailed]), share(count[kStatusUndecided]));
  print_line(row + (change == "one_layer" ? fmt::format(" {} |", share(same_top_rows)) : " |"));
}

}  // namespace

void measure_gates(const Setting& setting) {
  print_line(fmt::format(
      "\nThe percentages of {} draws that failed / were undecided, at each threshold below the slowdown.\n\n"
      "| Model | Processes | New build | 1% | 2% | 3% | 5% | Right top row "
      "|\n|---|---|---|--:|--:|--:|--:|--:|",
      setting.draws));
  std::filesystem::create_directories(setting.inputs);
  const std::set<std::filesystem::path> models(std::filesystem::directory_iterator(setting.noisy), {});
  for (const bool is_paired : {true, false}) {
    for (const std::filesystem::path& model : models) {
      if (is_paired && !holds_pairs(model)) continue;
      for (const char* change : {"unchanged", "one_layer", "all_layers"}) {
        if (std::filesystem::exists(model / change) || !holds_pairs(model))
          measure_change(setting, model, change, is_paired);
      }
    }
  }
  std::filesystem::remove_all(setting.inputs);
}

}  // namespace etinspect::bench
