#include "report/numerics/compare_report.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "report/numerics/value_fields.h"

namespace etinspect {
namespace {

/// Past what the rounding of doubles, at about 320 dB, lets one tell from exact.
constexpr double kSnrCap = 400;

struct ComparedItem {
  const ComparedValue* compared = nullptr;
  const RunValues* run = compared->pair->run;
  const LinkedValue* value = compared->pair->value;
  const Metrics* metrics = &compared->metrics;

  static void declare(Fields<ComparedItem>& fields) {
    fields.include(value_fields)
        .add("mse", [](auto& item) { return item.metrics->mse; })
        .add("l1", "The sum of the errors' sizes", [](auto& item) { return item.metrics->l1; })
        .add("max_abs", [](auto& item) { return item.metrics->max_abs; })
        .add("snr", "In dB", [](auto& item) { return item.metrics->snr; })
        .add("cosine", [](auto& item) { return item.metrics->cosine; })
        .add("dequantized",
             [](auto& item) {
               return item.compared->pair->actual.quantization || item.compared->pair->expected.quantization;
             })
        .add("covers", "The nodes since the last compared value",
             [](auto& item) { return node_names(item.compared->covers); })
        .add("problem", "Why no tolerance can be met",
             [](auto& item) { return unless_empty(item.metrics->problem); })
        .add("pass", "Null without a gate", [](auto& item) { return item.compared->passed; })
        .add("snr_capped",
             "snr within +-400 dB, so never the text inf: for tools that give a column one type",
             [](auto& item) { return std::clamp(item.metrics->snr, -kSnrCap, kSnrCap); })
        .add("top1", "For logits: the share of positions at which both sides score the same entry highest",
             [](auto& item) {
               return item.compared->logits ? std::optional(Share{item.compared->logits->top1()})
                                            : std::nullopt;
             })
        .add("kl", "For logits: the mean KL divergence from the expected probabilities, in nats",
             [](auto& item) {
               return item.compared->logits ? std::optional(item.compared->logits->kl) : std::nullopt;
             });
  }
};

struct UnmatchedItem : Pairing::Unmatched {
  static void declare(Fields<UnmatchedItem>& fields) {
    fields.add<&UnmatchedItem::name>("name")
        .add("side", "dump or against",
             [](auto& item) { return std::string_view(item.value != nullptr ? "dump" : "against"); })
        .add("instruction",
             [](auto& item) { return item.value != nullptr ? item.value->instruction : std::nullopt; })
        .add<&UnmatchedItem::reason>("reason");
  }
};

struct CompareHead {
  const ValueComparison* of = nullptr;

  static void declare(Fields<CompareHead>& fields) {
    fields
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) { return head.of->is_gate ? has_passed(head.of->outcome()) : std::nullopt; })
        .add("first_divergence",
             [](auto& head) {
               const std::optional<std::size_t> first = head.of->first_divergence;
               return first ? std::optional(ComparedItem{&head.of->values[*first]}) : std::nullopt;
             })
        .add("unmatched", [](auto& head) { return items_of<UnmatchedItem>(head.of->pairing->unmatched); })
        .add("undecided", "Why the gate could not decide", [](auto& head) {
          return head.of->outcome() == Outcome::kUndecided ? unless_empty(head.of->unmeasured) : std::nullopt;
        });
  }
};

std::string snr_text(double snr) {
  return std::isinf(snr) && snr > 0 ? "exact" : std::isnan(snr) ? "" : fmt::format("{:.1f} dB", snr);
}

std::vector<Line> divergence_lines(const ValueComparison& comparison) {
  if (comparison.outcome() == Outcome::kUndecided)
    return {fact_line("diverges", {{{"undecided", Style::kCaution}, {": " + comparison.unmeasured}}})};
  if (!comparison.first_divergence) {
    const std::string bound = comparison.is_gate ? "every value is within the tolerances"
                                                 : fmt::format("no value is under {:g} dB", kDivergedBelow);
    return {fact_line("diverges", {{{"nowhere", Style::kGood}, {": " + bound}}})};
  }
  const ComparedValue& first = comparison.values[*comparison.first_divergence];
  const std::string error = fmt::format("SNR {}, largest error {}", snr_text(first.metrics.snr),
                                        plain_number(first.metrics.max_abs));
  std::vector<Line> lines = {fact_line(
      "diverges", {{{"first at "}, {first.pair->value->name.value_or("an unnamed value"), Style::kBad}},
                   {{first.metrics.problem.empty() ? error : first.metrics.problem}}})};
  append(lines, blame_lines(first.covers));
  return lines;
}

/// Over all the results that are logits.
std::vector<Line> logit_lines(const ValueComparison& comparison) {
  LogitMetrics all;
  for (const ComparedValue& row : comparison.values) {
    if (!row.logits) continue;
    all.positions += row.logits->positions;
    all.agreeing += row.logits->agreeing;
    all.kl += row.logits->kl * static_cast<double>(row.logits->positions);
  }
  if (all.positions == 0) return {};
  const std::string agreement =
      fmt::format("top-1 agrees at {} of {}", with_thousands(static_cast<double>(all.agreeing)),
                  counted(all.positions, "position"));
  return {fact_line(
      "logits", {{{agreement, all.agreeing == all.positions ? Style::kPlain : Style::kBad}},
                 {{fmt::format("KL {} nats", plain_number(all.kl / static_cast<double>(all.positions)))}}})};
}

std::vector<Line> unmatched_lines(const Pairing& pairing) {
  constexpr std::size_t kListed = 3;
  std::map<std::string_view, std::vector<std::string>> by_reason;
  for (const Pairing::Unmatched& each : pairing.unmatched) by_reason[each.reason].push_back(each.name);
  std::vector<Line> lines;
  for (auto& [reason, names] : by_reason) {
    const std::size_t count = names.size();
    names.resize(std::min(count, kListed));
    lines.push_back(note(fmt::format("{} unmatched, as {} ({}{}).", count, reason, join(names, ", "),
                                     count > kListed ? ", …" : "")));
  }
  return lines;
}

Table compared_table(const ValueComparison& comparison, bool several_runs) {
  // The table goes on for a while past the first divergence.
  TableOf table(items_of<ComparedItem>(comparison.values), comparison.first_divergence.value_or(0) + 60);
  if (several_runs) table.show("run");
  add_value_columns(table);
  table.compose({"SNR"}, [](auto& item) { return Text{snr_text(item.metrics->snr)}; });
  table.compose({"error", 0, Fit::kWhole}, [](const ComparedItem& item) -> Text {
    // From float32's own rounding, at about 140 dB, to noise as strong as the signal.
    const double snr = item.metrics->snr;
    if (std::isnan(snr)) return {};
    return {"", snr < kDivergedBelow ? Style::kCaution : Style::kAccent, std::clamp(1 - snr / 140, 0.0, 1.0)};
  });
  table.show("max_abs", {"max"});
  table.show("mse", {.expendable = 5});
  table.compose({"cosine", 4}, [](auto& item) {
    return Text{std::isnan(item.metrics->cosine) ? "" : fmt::format("{:.6f}", item.metrics->cosine)};
  });
  if (table.has([](auto& item) { return item.compared->logits && item.compared->logits->top1() < 1; }))
    table.show("top1", {"top-1"});
  table.compose(aside(2, {}, "nodes"), [](const ComparedItem& item) {
    return Text{item.compared->covers.size() > 1 ? std::to_string(item.compared->covers.size()) : ""};
  });
  table.show("source", source_look(3));
  table.compose({"", 0, Fit::kWhole, Style::kBad}, [](const ComparedItem& item) {
    if (!item.metrics->problem.empty()) return Text{std::string(before(item.metrics->problem, " "))};
    return Text{item.compared->passed == false ? "FAIL" : ""};
  });
  return table;
}

std::vector<Section> compare_sections(const ValueComparison& comparison) {
  const Pairing& pairing = *comparison.pairing;
  const bool several_runs = pairing.pairs.front().run != pairing.pairs.back().run;
  Section section{divergence_lines(comparison), compared_table(comparison, several_runs),
                  unmatched_lines(pairing)};
  append(section.lead, logit_lines(comparison));
  const std::string run =
      several_runs ? "" : fmt::format(" of run {}", pairing.pairs.front().run->run.number);
  section.lead.push_back(fact_line(
      "compared",
      {{{fmt::format("{}{} with {}", counted(pairing.pairs.size(), "value"), run, pairing.against)}}}));
  return {section};
}

}  // namespace

Report compare_report(const ValueComparison& comparison) {
  return {.command = "compare",
          .warnings = comparison.pairing->warnings,
          .head = std::vector{CompareHead{&comparison}},
          .rows = [&comparison] { return items_of<ComparedItem>(comparison.values); },
          .sections = [&comparison] { return compare_sections(comparison); }};
}

ReportSchema compare_schema() { return report_schema<CompareHead, ComparedItem>("compare", "compare"); }

}  // namespace etinspect
