#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/files/history.h"
#include "cli/files/recording_folder.h"
#include "cli/option_needs.h"
#include "gate/trend/points.h"
#include "report/trend/trend_report.h"

namespace etinspect {
namespace {

/// A point, and the folder or dump that it was made from. That is empty for a point of a history.
struct FoundPoint {
  TrendPoint point;
  std::filesystem::path path;
};

std::filesystem::path full_path_of(const std::string& operand) {
  const std::filesystem::path path = std::filesystem::absolute(operand).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

/// Folders of one name, as in a/runs and b/runs, get as many of their parents' names as tells them apart.
void label_by_paths(std::vector<FoundPoint>& found) {
  std::vector<std::filesystem::path> rests = mapped(found, &FoundPoint::path);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    std::map<std::string, std::filesystem::path> first_with_label;
    std::map<std::string, bool> is_shared;
    for (const FoundPoint& each : found) {
      if (!each.path.empty())
        is_shared[each.point.label] |=
            first_with_label.try_emplace(each.point.label, each.path).first->second != each.path;
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      std::string& label = found[i].point.label;
      if (!rests[i].has_relative_path() || !(label.empty() || is_shared[label])) continue;
      label.insert(0, rests[i].filename().string() + (label.empty() ? "" : "/"));
      rests[i] = rests[i].parent_path();
      has_changed = true;
    }
  }
}

class TrendCommand final : public Command {
 public:
  [[nodiscard]] Usage usage() const override {
    return {"trend",
            "RECORDING...",
            "How a model changes across commits, input sizes or threads",
            {{"inspect trend v1 v2 v3", "Each step and its layer, from the folders of recordings or pairs"},
             {"inspect trend runs --save history.ndjson --label abc123 --fail-above 10%",
              "Add a commit to a history, and gate the drift since its start"},
             {"inspect trend sweep --by op", "Which operators grow fastest with the input's size"}}};
  }

  std::vector<OptionGroup> options() override {
    const OptionGroup history = {
        "History",
        {text_option("--save", "FILE", "Add the points to this history, and report on all of it",
                     history_path_),
         {"--label", "NAME", "The name of the recording, such as its commit. Default: its folder's",
          [this](const std::string& name) {
            constexpr std::size_t kLongest = 200;
            if (name.empty() || name.size() > kLongest) fail("a label has 1 to {} bytes", kLongest);
            label_ = name;
          }},
         text_option("--since", "LABEL", "Start after this point, as when its slowdown was accepted",
                     since_)}};
    const OptionGroup gate = {
        "Gate",
        {parsed_option("--fail-above", "PERCENT",
                       "Fail on a significant drift since the start of more than this", asked_.threshold,
                       parse_percentage),
         flag_option("--exact", "The runs are deterministic: skip the significance tests", asked_.exact),
         needing(
             need::kDifferentRecordings,
             flag_option("--unlike", "The points' threads, shapes, tokens or machines are what is compared",
                         asked_.unlike)),
         junit_option(output)}};
    const OptionGroup parts = {
        "Grouping",
        {choice_option<Breakdown>("--by", "KEY", "Follow each of these from the start to the end", by_,
                                  kBreakdownNames),
         parsed_option("--depth", "N", "Cut the module tree below this depth", modules_.depth, parse_count),
         flag_option("--fold", "Merge numbered modules into layers.*", modules_.fold)}};
    return {history,
            gate,
            parts,
            record_options(input),
            run_options(input),
            clock_options(input.link, output),
            output_options(output, {{Format::kHtml}})};
  }

  [[nodiscard]] std::vector<ReportSchema> schemas() const override {
    return {trend_schema(), trend_parts_schema()};
  }

  Outcome run(Inputs& inputs, Outputs& outputs) override {
    if (input.source.dumps.empty())
      fail("`inspect trend` takes the folders of recordings, pairs or a sweep, or a history");
    const std::optional<PartOptions> parts = part_options();
    find_phases_by_default(input.link.phases, PhaseOptions::Mode::kSplitCached);
    std::vector<TrendPoint> points = read_points(inputs);
    std::optional<HistoryUpdate> history;
    if (!history_path_.empty()) {
      history.emplace(history_path_);
      for (const TrendPoint& point : points) history->add(point, point.label == label_);
      points = history->points();
    }
    if (points.empty()) fail("{}: holds no point", input_name(input.source.dumps.front()));
    if (!since_.empty()) start_after_label(points);
    if (parts) require_breakdown(points, parts->by);
    const Trend trend = follow_trend(points, asked_);
    // A drift that fails the gate belongs in the history too.
    if (history) {
      history->commit();
      history.reset();
      // As an input, it is safe from --output.
      inputs.read(history_path_);
    }
    return outputs.emit(trend_report(trend, asked_, parts, output.report()),
                        asked_.threshold ? trend.outcome() : Outcome::kPassed);
  }

 private:
  [[nodiscard]] std::optional<PartOptions> part_options() const {
    if (!modules_.depth && !modules_.fold) return by_ ? std::optional(PartOptions{*by_}) : std::nullopt;
    if (by_.value_or(Breakdown::kModule) != Breakdown::kModule)
      fail("--depth and --fold go with --by module");
    return PartOptions{Breakdown::kModule, modules_};
  }

  std::vector<TrendPoint> read_points(Inputs& inputs) const {
    std::vector<FoundPoint> found;
    for (const std::string& operand : os::expand_wildcards(input.source.dumps))
      append(found, points_in(operand, inputs));
    label_by_paths(found);
    if (!label_.empty()) {
      const auto is_recording = [](const FoundPoint& each) { return !each.path.empty(); };
      if (const auto count = std::ranges::count_if(found, is_recording); count != 1)
        fail("--label names one recording or pair, and there are {}", count);
      std::ranges::find_if(found, is_recording)->point.label = label_;
    }
    for (const FoundPoint& each : found) {
      const auto is_namesake = [&](const FoundPoint& other) {
        return other.path.empty() && other.point.label == each.point.label;
      };
      if (!each.path.empty() && label_.empty() && std::ranges::any_of(found, is_namesake))
        fail("{}: the history has a point of that name too; give this one a --label", each.point.label);
    }
    return without_repeated_labels(mapped(found, [](FoundPoint& each) { return std::move(each.point); }));
  }

  std::vector<FoundPoint> points_in(const std::string& operand, Inputs& inputs) const {
    std::error_code missing;
    // The file that --save names is read later, under its lock.
    if (std::filesystem::equivalent(operand, history_path_, missing)) return {};
    if (operand == "-" || !std::filesystem::is_directory(operand, missing)) {
      const Bytes file = inputs.read(operand);
      if (is_history(file))
        return mapped(read_history(input_name(operand), file),
                      [](HistoryLine& line) { return FoundPoint{std::move(line.point)}; });
    }
    const std::vector<std::string> folders = recording_folders_in(operand);
    if (folders.empty()) return {{point_in(operand, inputs), full_path_of(operand)}};
    // Sorting a sweep moves its points, so each holds its folder as its label until then.
    std::vector<TrendPoint> points = mapped(folders, [&](const std::string& folder) {
      TrendPoint point = point_in(folder, inputs);
      point.label = folder;
      return point;
    });
    recognize_sweep(points);
    return mapped(points, [](TrendPoint& point) {
      std::filesystem::path path = full_path_of(std::exchange(point.label, ""));
      return FoundPoint{std::move(point), std::move(path)};
    });
  }

  TrendPoint point_in(const std::string& operand, Inputs& inputs) const {
    const auto profile_in = [&](const std::string& path) {
      Source source = input.source;
      source.dumps = {path};
      return inputs.read_profile(source);
    };
    const std::optional<PairFolders> pair = pair_folders_in(operand);
    return pair ? point_of_pair("", profile_in(pair->base), profile_in(pair->changed), asked_.exact)
                : point_of_recording("", profile_in(operand));
  }

  /// The point stays as the start, so the trend has the changes after it and not its own.
  void start_after_label(std::vector<TrendPoint>& points) const {
    const auto start = std::ranges::find(points, since_, &TrendPoint::label);
    if (start == points.end())
      fail("--since: no point is labelled '{}'{}", since_,
           suggestion(since_, mapped(points, &TrendPoint::label)));
    for (PointTimes& times : start->groups) times.pair.reset();
    points.erase(points.begin(), start);
  }

  static void require_breakdown(const std::vector<TrendPoint>& points, Breakdown by) {
    for (const TrendPoint& point : points) {
      if (by == Breakdown::kModule && point.named_by != "etrecord")
        fail("--by module needs an ETRecord for every point, and {} has none", point.label);
      if (point.named_by != points.front().named_by)
        fail("--by {}: {} and {} name their layers differently; give every recording the same kinds of file",
             name_of(by), points.front().label, point.label);
    }
  }

  TrendOptions asked_;
  std::string history_path_;
  std::string label_;
  std::string since_;
  std::optional<Breakdown> by_;
  ModuleDetail modules_;
};

}  // namespace

std::unique_ptr<Command> trend_command() { return std::make_unique<TrendCommand>(); }

}  // namespace etinspect
