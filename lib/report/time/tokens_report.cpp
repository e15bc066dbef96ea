#include "report/time/tokens_report.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"
#include "link/runs/phases.h"
#include "ops/operators.h"
#include "report/time/caveats.h"

namespace etinspect {
namespace {

struct PhaseRateItem {
  const Overview* overview = nullptr;
  const PhaseRate* rate = nullptr;
  const Group* group = rate->group;

  [[nodiscard]] std::optional<double> per_second() const {
    return rate->tokens_per_second(overview->profile.timebase);
  }

  static void declare(Fields<PhaseRateItem>& fields) {
    fields.include(label_fields<&PhaseRateItem::group>)
        .add("runs", [](auto& item) { return item.group->runs.size(); })
        .add("tokens", "Null for a prefill whose prompts' sizes are not known",
             [](auto& item) { return item.rate->tokens; })
        .add("unit", [](auto& item) { return item.overview->scale.unit; })
        .add("time", "The sum over the runs",
             [](auto& item) { return amount(item.rate->ticks, item.overview->scale); })
        .add("p50", "Of a run",
             [](auto& item) { return amount(median(item.group->latency.ticks), item.overview->scale); })
        .add("p90",
             [](auto& item) {
               return amount(percentile(item.group->latency.ticks, 0.9), item.overview->scale);
             })
        .add<&PhaseRateItem::per_second>("tokens_per_second",
                                         "Of the model alone, without sampling and tokenizing");
  }
};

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

struct TokensHead {
  const Overview* overview = nullptr;
  const TokenAnalysis* analysis = nullptr;

  static void declare(Fields<TokensHead>& fields) {
    fields.add("unit", [](auto& head) { return head.overview->scale.unit; })
        .add("prompts", [](auto& head) { return head.analysis->prompts; })
        .add("time_to_first_token", "The median over the prompts of the sum of their prefill runs",
             [](auto& head) { return amount(head.analysis->time_to_first_token, head.overview->scale); })
        .add("growth", "Null without a sequence of ten decode steps", [](auto& head) {
          return head.analysis->growth ? std::optional(GrowthItem{&*head.analysis->growth}) : std::nullopt;
        });
  }
};

std::vector<PhaseRateItem> rate_items(const Overview& overview, const TokenAnalysis& analysis) {
  return mapped(analysis.phases, [&](const PhaseRate& rate) { return PhaseRateItem{&overview, &rate}; });
}

Line growth_line(const Overview& overview, const Growth& growth) {
  constexpr double kNoticeable = 0.1;
  std::vector<Line> facts = {{{signed_percent(growth.change), Style::kBold},
                              {fmt::format(" a step over {}", counted(growth.steps, "step"))}}};
  if (growth.change > kNoticeable)
    facts.push_back({{fmt::format("most in {} (+{})", short_op(growth.op), overview.time(growth.op_ticks))}});
  return fact_line("growth     ", facts);
}

std::vector<Section> token_sections(const Overview& overview, const TokenAnalysis& analysis) {
  Section section;
  if (analysis.time_to_first_token) {
    section.lead.push_back(
        fact_line("first token",
                  {{{overview.time(*analysis.time_to_first_token), Style::kBold}},
                   {{analysis.whole_prompts > 1 ? "the median of " + counted(analysis.whole_prompts, "prompt")
                                                : "1 prompt"}}}));
  }
  if (analysis.growth) section.lead.push_back(growth_line(overview, *analysis.growth));
  TableOf table(rate_items(overview, analysis));
  table.show("phase");
  table.compose({.heading = "tokens/s", .style = Style::kBold}, [](const PhaseRateItem& item) {
    const std::optional<double> rate = item.per_second();
    return Text{!rate ? "" : *rate >= 100 ? with_thousands(*rate) : fmt::format("{:.3g}", *rate)};
  });
  for (const char* field : {"tokens", "runs", "time", "p50"}) table.show(field);
  table.show("p90", {.expendable = 2});
  table.show("method", aside(1));
  table.footnote([](auto& item) { return !item.rate->tokens; },
                 "The prefill has no rate: " + analysis.why_uncounted + ".");
  table.footnote([](auto&) { return true; },
                 "The model alone: sampling and tokenizing are not in a dump. `inspect --phase auto` shows "
                 "each phase's layers.");
  section.table = table;
  for (const PhaseRate& rate : analysis.phases) {
    if (const auto line = disturbance_line(overview, *rate.group); line && rate.group->phase == kDecode)
      section.notes.push_back(*line);
  }
  return {section};
}

}  // namespace

Report tokens_report(const Overview& overview, const TokenAnalysis& analysis) {
  return {.command = "tokens",
          .warnings = overview.profile.warnings,
          .notes = [&overview] { return notes_on(overview); },
          .head = std::vector{TokensHead{&overview, &analysis}},
          .rows = [&] { return rate_items(overview, analysis); },
          .sections = [&] { return token_sections(overview, analysis); }};
}

ReportSchema tokens_schema() { return report_schema<TokensHead, PhaseRateItem>("tokens", "tokens"); }

}  // namespace etinspect
