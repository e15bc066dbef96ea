#include "report/gate/diff_report.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>
#include "base/lists.h"
#include "base/text.h"
#include "gate/statistics/mann_whitney.h"
#include "ops/operators.h"
#include "report/fields.h"
#include "report/gate/program_diff_report.h"
#include "report/gate/verdict_lines.h"
#include "report/time/recording_fields.h"
#include "report/time/track_sections.h"

namespace etinspect {
namespace {

template <typename Item>
void comparison_fields(Fields<Item>& fields) {
  fields.include(change_fields)
      .add("p_value", "Two-sided Mann-Whitney U; in the rows of a pair, a paired t-test",
           [](const Item& item) { return item.times().p_value; });
}

struct LoadComparison {
  const Diff* diff = nullptr;
  Unit unit = diff->unit;

  [[nodiscard]] const Comparison& times() const { return diff->load; }

  static void declare(Fields<LoadComparison>& fields) { fields.include(comparison_fields); }
};

struct BestCaseItem {
  const Comparison* times = nullptr;

  static void declare(Fields<BestCaseItem>& fields) {
    fields.add("base", [](auto& item) { return item.times->base.value_or(0); })
        .add("new", [](auto& item) { return item.times->changed.value_or(0); })
        .add("change", [](auto& item) { return item.times->change().value_or(0); });
  }
};

std::string_view test_name(Test test, Metric metric) {
  switch (test) {
    case Test::kPaired: return "paired";
    case Test::kBestCase: return "floor";
    case Test::kLayer: return "layer";
    case Test::kMedian: break;
  }
  return name_of(metric);
}

std::optional<std::vector<double>> ends_of(const std::optional<Interval>& interval) {
  return interval ? std::optional(std::vector{interval->low, interval->high}) : std::nullopt;
}

struct DecidingItem {
  const Decision* decision = nullptr;
  Metric metric = Metric::kMedian;

  static void declare(Fields<DecidingItem>& fields) {
    fields
        .add("test", "paired, floor, layer or median (or the --metric)",
             [](auto& item) { return test_name(item.decision->decided_by->test, item.metric); })
        .add("base", [](auto& item) { return item.decision->decided_by->base; })
        .add("new", [](auto& item) { return item.decision->decided_by->changed; })
        .add("change", [](auto& item) { return item.decision->decided_by->change(); })
        .add("interval", "The 95% interval of that change",
             [](auto& item) { return ends_of(item.decision->interval()); });
  }
};

struct TrackItem {
  const TrackDiff* track = nullptr;
  Unit unit = track->unit;

  [[nodiscard]] const Comparison& times() const { return track->times; }

  static void declare(Fields<TrackItem>& fields) {
    fields.add("backend", [](auto& item) { return item.track->measure.backend; })
        .add("title", "Its device, or else its backend",
             [](auto& item) { return item.track->measure.title(); })
        .include(comparison_fields);
  }
};

struct TotalItem {
  const DiffTotal* total = nullptr;
  const DiffOptions* asked = nullptr;
  Unit unit = total->unit;

  [[nodiscard]] const Comparison& times() const { return total->estimate.times; }

  [[nodiscard]] std::vector<std::string_view> evidence() const {
    return mapped(total->decision.evidence, [&](Test test) { return test_name(test, asked->metric); });
  }

  static void declare(Fields<TotalItem>& fields) {
    fields.include(label_fields<&TotalItem::total>)
        .include(comparison_fields)
        .add("interval", "The 95% interval of the medians' change",
             [](auto& item) { return ends_of(item.total->estimate.interval); })
        .add("verdict", "slower, faster, same or inconclusive",
             [](auto& item) { return item.total->decision.verdict; })
        .add("basis", "What a sample is: dumps or runs",
             [](auto& item) { return std::string_view(item.total->by_dump ? "dumps" : "runs"); })
        .add("base_count", [](auto& item) { return item.times().base_samples.size(); })
        .add("new_count", [](auto& item) { return item.times().new_samples.size(); })
        .add<&TotalItem::evidence>(
            "evidence", "The tests that found the change: paired, floor, layer, median (or the --metric)")
        .add("floor", "The best-case time: the sum of each layer's fastest time",
             [](auto& item) {
               return item.total->estimate.best_case
                          ? std::optional(BestCaseItem{&*item.total->estimate.best_case})
                          : std::nullopt;
             })
        .add("more_dumps", "If inconclusive, about how many more of each build would settle it",
             [](auto& item) { return item.total->decision.more_processes; })
        .add("because", "The verdict's reasons, in words",
             [](auto& item) { return reasons_for(*item.total, *item.asked); })
        .add("base_samples", [](auto& item) { return item.times().base_samples; })
        .with("--samples")
        .add("new_samples", [](auto& item) { return item.times().new_samples; })
        .with("--samples")
        .add("own_clocks", "The sum of each backend's layers in GPU time or NPU cycles; it never gates",
             [](auto& item) { return items_of<TrackItem>(item.total->backend_tracks); })
        .add("paired", "Whether the builds took turns in each process",
             [](auto& item) { return item.total->estimate.is_paired; })
        .add("decided_by", "The figures on which the verdict rests; null if no test could be made",
             [](auto& item) {
               const Decision& decision = item.total->decision;
               return decision.decided_by ? std::optional(DecidingItem{&decision, item.asked->metric})
                                          : std::nullopt;
             })
        .add("counter", "The log's counter that is compared; null for the latency",
             [](auto& item) { return item.total->counter; });
  }
};

struct DiffItem {
  const DiffTotal* total = nullptr;
  const DiffRow* row = nullptr;
  Unit unit = Unit::kMs;
  std::optional<std::string> backend;

  [[nodiscard]] const Comparison& times() const { return row->times; }
  [[nodiscard]] double delta() const { return times().delta(); }

  static void declare(Fields<DiffItem>& fields) {
    fields.include(label_fields<&DiffItem::total>)
        .add("key", [](auto& item) { return item.row->key; })
        .searched()
        .add("module", [](auto& item) { return item.row->module; })
        .searched()
        .add("op", [](auto& item) { return op_name(item.row->op); })
        .searched()
        .add("source", [](auto& item) { return source_line(item.row->source); })
        .add("status", "matched, added or removed", [](auto& item) { return item.times().status(); })
        .include(comparison_fields)
        .add<&DiffItem::backend>("backend", "Whose clock it is, if not the runtime's")
        .add("base_key", "Its key in the base, if its module was renamed",
             [](auto& item) { return item.row->base_key; });
  }
};

std::vector<DiffItem> diff_items(std::span<const DiffTotal> totals, Unit unit) {
  std::vector<DiffItem> items;
  for (const DiffTotal& total : totals) {
    for (const DiffRow& row : total.rows) items.push_back({&total, &row, unit});
  }
  std::ranges::stable_sort(items, std::greater(), &DiffItem::delta);
  return items;
}

std::vector<DiffItem> layer_items(const DiffTotal& total, const TrackDiff& track) {
  return mapped(track.rows, [&](auto& row) {
    return DiffItem{&total, &row, track.unit, track.measure.backend};
  });
}

struct DiffHead {
  const Diff* diff = nullptr;
  const DiffOptions* asked = nullptr;

  [[nodiscard]] std::vector<TotalItem> totals() const {
    return mapped(diff->totals, [&](const DiffTotal& total) { return TotalItem{&total, asked}; });
  }

  [[nodiscard]] std::vector<DiffItem> own_clock() const {
    std::vector<DiffItem> items;
    for (const DiffTotal& total : diff->totals) {
      for (const TrackDiff& track : total.backend_tracks) append(items, layer_items(total, track));
    }
    return items;
  }

  static void declare(Fields<DiffHead>& fields) {
    fields.add("unit", [](auto& head) { return head.diff->unit; })
        .add("threshold", [](auto& head) { return head.asked->threshold; })
        .add("counter", [](auto& head) { return head.asked->counter; })
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) { return head.asked->is_gate ? has_passed(head.diff->outcome()) : std::nullopt; })
        .add("total", "The worst of the totals",
             [](auto& head) {
               return TotalItem{&head.diff->worst(), head.asked};
             })
        .add<&DiffHead::totals>("totals")
        .add("load", "It never gates", [](auto& head) { return LoadComparison{head.diff}; })
        .add("metric", "The statistic of each dump that is compared",
             [](auto& head) { return head.asked->metric; })
        .add("doubts", "What was not measured; with any, a gate does not pass",
             [](auto& head) { return head.diff->objections.undecided; })
        .add("program", "Where both builds have one; it never gates",
             [](auto& head) {
               return head.diff->program
                          ? std::optional(items_of<ProgramTotalItem>(head.diff->program->totals))
                          : std::nullopt;
             })
        .add("layers", "If both builds have a .pte: the layers whose weight, backend or MACs differ",
             [](auto& head) {
               return head.diff->program
                          ? std::optional(items_of<ChangedLayerItem>(head.diff->program->layers))
                          : std::nullopt;
             })
        .add<&DiffHead::own_clock>("own_clock", "The layers that backends timed on clocks of their own")
        .add("base_recording", "As `recording`, which is the new build's",
             [](auto& head) { return conditions_item(head.diff->base); })
        .add("recording", kRecordingDoc, [](auto& head) { return conditions_item(head.diff->changed); })
        .add("phase_source", "recorded, given or guessed: the less reliable of the two builds'",
             [](auto& head) {
               const Diff& both = *head.diff;
               return phase_source_of(both.base->phase_source > both.changed->phase_source ? both.base
                                                                                           : both.changed);
             });
  }
};

/// The table of the rows that explain a total's change.
Table explanation(std::vector<DiffItem> items, const DiffOptions& asked, const Figures& figures) {
  constexpr std::size_t kShown = 8;
  TableOf table(std::move(items), kShown);
  table.show("delta", {.style = Style::kDim, .summed = true});
  table.restyle([figures](const DiffItem& item) {
    const bool is_noise = item.times().p_value >= kSignificance || item.delta() == 0;
    return Text{figures.change(item.delta(), item.unit), is_noise           ? Style::kDim
                                                         : item.delta() > 0 ? Style::kBad
                                                                            : Style::kGood};
  });
  table.compose({"change"}, [](const DiffItem& item) {
    return Text{item.times().change() ? signed_percent(*item.times().change())
                                      : std::string(item.times().status())};
  });
  table.show("base", {.expendable = 2});
  table.show("new", {.expendable = 2});
  table.compose(aside(3, {}, "p"),
                [](auto& item) { return Text{item.times().p_value ? p_text(*item.times().p_value) : ""}; });
  table.compose({.heading = asked.rollup ? std::string(name_of(asked.rollup->by)) : "where",
                 .fit = Fit::kCutStart,
                 .readable_width = 36},
                [shortens = !asked.rollup](const DiffItem& item) {
                  std::string text = item.row->key;
                  const std::string op = item.row->op.value_or("");
                  if (const std::size_t at = text.rfind(op);
                      shortens && !op.empty() && at != std::string::npos)
                    text.replace(at, op.size(), short_op(op));
                  if (item.row->waits_for_layers) return Text{"(the wait for the layers above)", Style::kDim};
                  return Text{text.empty() ? "(root)" : text};
                });
  table.show("source", source_look(1));
  return table;
}

/// Lists the rows that were added, removed or renamed.
std::vector<Line> unmatched_row_lines(const std::vector<DiffItem>& items) {
  std::vector<Line> lines;
  for (const auto& [label, other_side] :
       {std::pair{"added", &Comparison::base}, {"removed", &Comparison::changed}}) {
    constexpr std::size_t kListed = 3;
    std::vector<std::string> keys;
    for (const DiffItem& item : items) {
      if (!(item.times().*other_side)) keys.push_back(item.row->key);
    }
    if (!keys.empty()) lines.push_back(fact_line(label, {{{first_few(keys, kListed)}}}));
  }
  const auto renamed =
      pointers_to(items, [](const DiffItem& item) { return item.row->base_key.has_value(); });
  if (!renamed.empty()) {
    const DiffRow& first = *renamed.front()->row;
    lines.push_back(fact_line("renamed", {{{fmt::format("{}, such as {} → {}", counted(renamed.size(), "row"),
                                                        *first.base_key, first.key)}}}));
  }
  return lines;
}

bool ran_same_program(const Diff& diff) {
  const auto digest_of = [](const Profile* profile) {
    const Recording* recording = profile->timings->dumps.front().recording.get();
    return recording != nullptr ? recording->program_digest : std::nullopt;
  };
  return digest_of(diff.base) && digest_of(diff.base) == digest_of(diff.changed);
}

std::vector<Section> diff_sections(const Diff& diff, const DiffOptions& asked, const ReportOptions& options) {
  const Figures figures{options.unit};
  std::vector<Section> sections = {verdict_section(diff, asked, figures)};
  if (ran_same_program(diff))
    sections.front().lead.push_back(fact_line("program", {{{"both builds ran the same .pte"}}}));
  if (diff.program) {
    // List the changes in the module that slowed most first, since they are the likeliest explanation.
    const std::vector<DiffRow>& rows = diff.worst().rows;
    append(sections.front().lead,
           program_change_lines(*diff.program, rows.empty() ? std::nullopt : rows.front().module));
  }
  if (const auto inputs = inputs_line(*diff.changed, diff.changed->runs_of(BlockKind::kInference));
      inputs && diff.totals.size() == 1)
    sections.front().lead.push_back(*inputs);
  append(sections.front().notes, note_lines(diff.diagnostics));
  for (const DiffTotal& total : diff.totals) {
    if (total.rows.empty()) continue;
    const auto add_section = [&](std::vector<DiffItem> items, Line title) {
      // A slowdown is explained by what grew; anything else by what moved most.
      if (total.decision.verdict != Verdict::kSlower)
        std::ranges::stable_sort(items, std::greater(),
                                 [](const DiffItem& item) { return std::abs(item.delta()); });
      Section& section = sections.emplace_back(Section{.notes = unmatched_row_lines(items)});
      if (diff.totals.size() > 1)
        title.insert(title.begin(), {total.title + (title.empty() ? "" : ": "), Style::kAccent});
      if (!title.empty()) section.lead.push_back(std::move(title));
      section.table = explanation(std::move(items), asked, figures);
    };
    for (const TrackDiff& track : total.backend_tracks)
      add_section(layer_items(total, track), {{track.measure.title() + " layers", Style::kAccent},
                                              {"  " + track.measure.description(), Style::kDim}});
    if (options.own_clock && !total.backend_tracks.empty()) continue;
    const Line title = options.own_clock              ? no_own_clock_note()
                       : total.backend_tracks.empty() ? Line()
                                                      : runtime_clock_title();
    add_section(diff_items({&total, 1}, diff.unit), title);
  }
  return sections;
}

}  // namespace

Report diff_report(const Diff& diff, const DiffOptions& asked, const ReportOptions& options) {
  return {.command = "diff",
          .diagnostics = diff.diagnostics,

          .head = std::vector{DiffHead{&diff, &asked}},
          .rows =
              [&diff, &asked, options] {
                return options.own_clock ? DiffHead{&diff, &asked}.own_clock()
                                         : diff_items(diff.totals, diff.unit);
              },
          .sections = [&diff, &asked, options] { return diff_sections(diff, asked, options); },
          .page =
              [&diff](Json& page) {
                page["base_file"] = diff.base->timings->dumps.front().name;
                page["new_file"] = diff.changed->timings->dumps.front().name;
                page["rows"] = field_type::json_of(diff_items(diff.totals, diff.unit), {});
              },
          .tests = verdict_tests(diff, asked, {options.unit}),
          .omits_own_clock =
              [&diff, &asked] {
                return !DiffHead{&diff, &asked}.own_clock().empty();
              },
          .title = verdict_title(diff)};
}

ReportSchema diff_schema() { return report_schema<DiffHead, DiffItem>("diff", "diff"); }

}  // namespace etinspect
