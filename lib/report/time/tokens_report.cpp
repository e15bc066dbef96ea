#include "report/time/tokens_report.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"
#include "link/runs/workload.h"
#include "ops/operators.h"
#include "report/time/caveats.h"
#include "report/time/recording_fields.h"

namespace etinspect {
namespace {

struct GrowthItem {
  const Growth* growth = nullptr;

  static void declare(Fields<GrowthItem>& fields) {
    fields
        .add("change", "The last tenth of a sequence's decode steps against its first",
             [](auto& item) { return Change{item.growth->change}; })
        .add("op", "The operator that grew most", [](auto& item) { return item.growth->op; })
        .add("steps", "The median length of the sequences", [](auto& item) { return item.growth->steps; });
  }
};

/// An analysis in the report's unit.
struct TokensHead {
  const TokenAnalysis* analysis = nullptr;
  Timebase timebase;
  Scale scale;
  Figures figures;
  /// Null if the input is a runner's log with no ETDump.
  const Overview* overview = nullptr;

  [[nodiscard]] std::string time(double ticks) const { return figures(scale(ticks), scale.unit); }

  static void declare(Fields<TokensHead>& fields) {
    fields.add("unit", [](auto& head) { return head.scale.unit; })
        .add("prompts", [](auto& head) { return head.analysis->prompts; })
        .add("time_to_first_token",
             "The median over the prompts of everything before their first decode step",
             [](auto& head) { return amount(head.analysis->time_to_first_token(), head.scale); })
        .add("growth", "Null unless it stands out from the noise, in sequences of ten or more steps",
             [](auto& head) {
               return head.analysis->growth ? std::optional(GrowthItem{&*head.analysis->growth})
                                            : std::nullopt;
             })
        .add("recording", kRecordingDoc,
             [](auto& head) {
               return conditions_item(head.overview != nullptr ? &head.overview->profile : nullptr);
             })
        .add("phase_source", kPhaseSourceDoc, [](auto& head) {
          return name_of(head.overview != nullptr
                             ? head.overview->profile.phase_source.value_or(PhaseSource::kGiven)
                             : PhaseSource::kGiven);
        });
  }
};

struct PhaseRateItem {
  TokensHead head;
  const PhaseRate* rate = nullptr;

  [[nodiscard]] std::optional<double> per_second() const { return rate->tokens_per_second(head.timebase); }

  [[nodiscard]] auto run_time(double fraction) const {
    return amount(rate->group != nullptr ? std::optional(percentile(rate->group->latency().ticks, fraction))
                                         : std::nullopt,
                  head.scale);
  }

  static void declare(Fields<PhaseRateItem>& fields) {
    fields.add("method", [](auto& item) { return item.rate->method; })
        .add("phase", [](auto& item) { return item.rate->phase; })
        .add("runs", "Null from a runner's log alone",
             [](auto& item) {
               return item.rate->group != nullptr ? std::optional(item.rate->group->runs.size())
                                                  : std::nullopt;
             })
        .add("tokens", "Null for a method that takes none, and for prompts whose sizes are not known",
             [](auto& item) { return item.rate->tokens; })
        .add("unit", [](auto& item) { return item.head.scale.unit; })
        .add("time", "The sum over the runs",
             [](auto& item) { return amount(item.rate->ticks, item.head.scale); })
        .add("p50", "Of a run", [](auto& item) { return item.run_time(0.5); })
        .add("p90", [](auto& item) { return item.run_time(0.9); })
        .add<&PhaseRateItem::per_second>(
            "tokens_per_second",
            "One over the median step, or the median over the prompts of tokens per time")
        .add("shapes", kShapesDoc, [](auto& item) {
          return shapes_value(item.rate->group != nullptr ? common_shapes(item.rate->group->runs)
                                                          : std::nullopt);
        });
  }
};

std::vector<PhaseRateItem> rate_items(const TokensHead& head) {
  return mapped(head.analysis->phases, [&](const PhaseRate& rate) { return PhaseRateItem{head, &rate}; });
}

Line first_token_line(const TokensHead& head, double ticks) {
  const std::size_t prompts = head.analysis->first_token_waits.size();
  return fact_line("first token",
                   {{{head.time(ticks), Style::kBold}},
                    {{prompts > 1 ? "the median of " + counted(prompts, "prompt") : "1 prompt"}}});
}

Line growth_line(const TokensHead& head, const Growth& growth) {
  constexpr double kWorthExplaining = 0.1;
  std::vector<Line> facts = {{{signed_percent(growth.change), Style::kBold},
                              {fmt::format(" a step over {}", counted(growth.steps, "step"))}}};
  if (growth.change > kWorthExplaining)
    facts.push_back({{fmt::format("most in {} (+{})", short_op(growth.op), head.time(growth.op_ticks))}});
  return fact_line("growth     ", facts);
}

std::string what_was_timed(const TokensHead& head) {
  if (head.overview == nullptr)
    return "The runner's own times, with sampling and tokenizing. Add a dump to see each phase's layers.";
  return fmt::format(
      "The model alone: sampling and tokenizing are not in a dump. `inspect{}` shows each phase's layers.",
      head.overview->profile.phase_source == PhaseSource::kRecorded ? "" : " --phase auto");
}

std::vector<Section> token_sections(const TokensHead& head) {
  const TokenAnalysis& analysis = *head.analysis;
  Section section;
  if (const auto ticks = analysis.time_to_first_token())
    section.lead.push_back(first_token_line(head, *ticks));
  if (analysis.growth) section.lead.push_back(growth_line(head, *analysis.growth));
  TableOf table(rate_items(head));
  table.show("phase");
  table.compose({.heading = "tokens/s", .style = Style::kBold}, [](const PhaseRateItem& item) {
    const std::optional<double> rate = item.per_second();
    return Text{!rate ? "" : *rate >= 100 ? with_thousands(*rate) : fmt::format("{:.3g}", *rate)};
  });
  for (const char* field : {"tokens", "runs", "time", "p50"}) table.show(field);
  table.show("p90", {.expendable = 2});
  table.show("method", aside(1));
  table.show("shapes", aside(3));
  table.footnote([](auto& item) { return item.rate->takes_tokens && !item.rate->tokens; },
                 "The prefill has no rate: " + analysis.why_uncounted + ".");
  table.footnote([](auto&) { return true; }, what_was_timed(head));
  section.table = table;
  if (head.overview != nullptr) section.notes = note_lines(head.overview->profile.diagnostics);
  for (const PhaseRate& rate : analysis.phases) {
    if (rate.group == nullptr || rate.phase != kDecode) continue;
    if (const auto line = disturbance_line(*head.overview, *rate.group)) section.notes.push_back(*line);
  }
  return {section};
}

Report report_with(const TokensHead& head) {
  return {.command = "tokens",
          .head = std::vector{head},
          .rows = [head] { return rate_items(head); },
          .sections = [head] { return token_sections(head); }};
}

}  // namespace

Report tokens_report(const Overview& overview, const TokenAnalysis& analysis) {
  Report report =
      report_with({&analysis, overview.profile.timebase, overview.scale, overview.figures, &overview});
  report.diagnostics = overview.profile.diagnostics;
  report.notes_on_figures = [&overview] { return notes_on(overview); };
  return report;
}

Report runner_tokens_report(const TokenAnalysis& analysis, const ReportOptions& options) {
  const Timebase timebase{Unit::kMs};
  return report_with(
      {&analysis, timebase, scale_of(timebase, timebase.output_unit(options.unit)), {options.unit}});
}

ReportSchema tokens_schema() { return report_schema<TokensHead, PhaseRateItem>("tokens", "tokens"); }

}  // namespace etinspect
