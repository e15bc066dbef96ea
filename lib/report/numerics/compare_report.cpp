// The report of `inspect compare`: each value's error, the first value that diverges, and the worst layer.
#include "report/numerics/compare_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/lists.h"
#include "base/text.h"
#include "numerics/dataflow.h"
#include "numerics/loss_causes.h"
#include "report/numerics/value_fields.h"

namespace etinspect {
namespace {

struct ComparedItem {
  const ComparedValue* compared = nullptr;
  const RunValues* run = compared->pair->run;
  const LinkedValue* value = compared->pair->value;
  const Metrics* metrics = &compared->metrics;

  static std::optional<ComparedItem> of(const ComparedValue* compared) {
    return compared == nullptr ? std::nullopt : std::optional(ComparedItem{compared});
  }

  static void declare(Fields<ComparedItem>& fields) {
    fields.include(value_fields)
        .add("mse", [](auto& item) { return item.metrics->mse; })
        .add("l1", "The sum of the absolute errors", [](auto& item) { return item.metrics->l1; })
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
        .add("pass", "Null if no gate applies to it", [](auto& item) { return item.compared->passed; })
        .add("snr_capped",
             "snr within +-400 dB, so never the text inf: for tools that give a column one type",
             [](auto& item) { return std::clamp(item.metrics->snr, -kSnrCap, kSnrCap); })
        .add("top1", "For logits: the share of positions at which both builds score the same entry highest",
             [](auto& item) {
               return item.compared->logits ? std::optional(Share{item.compared->logits->top1()})
                                            : std::nullopt;
             })
        .add("kl", "For logits: the mean KL divergence from the expected probabilities, in nats",
             [](auto& item) {
               return item.compared->logits ? std::optional(item.compared->logits->kl) : std::nullopt;
             })
        .add("level", "The lower of snr and the median SNR of its channels, within +-400 dB",
             [](auto& item) { return item.compared->level(); })
        .add("snr_drop",
             "The lowest level that feeds it, or 40 dB if all that is over 60, less its own level",
             [](auto& item) { return item.compared->snr_drop; })
        .add("layer", "The module of the one layer that it covers: the convolution's, for a fused activation",
             [](auto& item) {
               const Node* layer = sole_layer(*item.value, item.compared->covers);
               return layer == nullptr ? std::nullopt : layer->module;
             })
        .include(input_and_tap_fields);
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

struct CauseItem : LossCause {
  static void declare(Fields<CauseItem>& fields) {
    fields.add<&CauseItem::code>("code").add<&CauseItem::evidence>("evidence").add<&CauseItem::cure>("cure");
  }
};

std::vector<LossCause> causes_of(const ValueComparison& comparison) {
  if (comparison.worst_layer == nullptr) return {};
  return explain_loss(*comparison.worst_layer, comparison.pairing->program);
}

std::optional<std::string> worst_input(const ValueComparison& comparison) {
  return comparison.worst_result == nullptr ? std::nullopt
                                            : input_name_of(*comparison.worst_result->pair->run);
}

struct CompareHead {
  const ValueComparison* of = nullptr;

  static void declare(Fields<CompareHead>& fields) {
    fields
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) { return head.of->gates.any() ? has_passed(head.of->outcome()) : std::nullopt; })
        .add("first_divergence", [](auto& head) { return ComparedItem::of(head.of->first_divergence); })
        .add("unmatched", [](auto& head) { return items_of<UnmatchedItem>(head.of->pairing->unmatched); })
        .add("undecided", "Why the gate could not decide",
             [](auto& head) {
               return head.of->outcome() == Outcome::kUndecided ? unless_empty(head.of->undecided)
                                                                : std::nullopt;
             })
        .add("worst_layer", "The row with the largest snr_drop, if any is above 0",
             [](auto& head) { return ComparedItem::of(head.of->worst_layer); })
        .add("causes", "What that layer's values and weights show, the most harmful first",
             [](auto& head) {
               return mapped(causes_of(*head.of), [](const LossCause& cause) { return CauseItem{cause}; });
             })
        .add("constant_slice", "A part of a result that holds one number, where the expected result varies",
             [](auto& head) { return unless_empty(head.of->constant_slice); })
        .add("worst_input", "The input whose results have the lowest SNR",
             [](auto& head) { return worst_input(*head.of); })
        .add("top1", "Over all results that are scores: the share of positions whose top class agrees",
             [](auto& head) {
               return head.of->logits.positions > 0 ? std::optional(Share{head.of->logits.top1()})
                                                    : std::nullopt;
             });
  }
};

std::string snr_text(double snr) {
  return std::isinf(snr) && snr > 0 ? "exact" : std::isnan(snr) ? "" : fmt::format("{:.1f} dB", snr);
}

std::string loss_text(const ComparedValue& row) {
  if (!row.metrics.problem.empty()) return row.metrics.problem;
  const double drop = row.snr_drop.value_or(0);
  // Otherwise the level could not be found in the table, which shows the whole value's SNR.
  const std::string_view part =
      snr_text(row.level()) == snr_text(row.metrics.snr) ? "" : " in its median channel";
  if (row.has_exact_inputs())
    return fmt::format("is at {:.1f} dB{}, {:.1f} under what eight bits give", row.level(), part, drop);
  return fmt::format("loses {:.1f} dB, from {:.1f} to {:.1f}{}", drop, row.worst_source->level(), row.level(),
                     part);
}

/// The layer that loses the most, why, and what to do about it. Nothing if no layer stands out.
std::vector<Line> culprit_lines(const ValueComparison& comparison) {
  const std::vector<LossCause> causes = causes_of(comparison);
  const ComparedValue* worst = comparison.worst_layer;
  if (worst == nullptr || (!worst->has_notable_loss() && causes.empty())) return {};
  const LinkedValue& value = *worst->pair->value;
  const Node* layer = sole_layer(value, worst->covers);
  std::vector<Line> lines = {
      fact_line("worst", {{{layer != nullptr ? node_text(*layer) : value.name.value_or(""), Style::kBad}},
                          {{loss_text(*worst)}}})};
  append(lines, layer != nullptr ? source_lines(*layer) : blame_lines(value, worst->covers));
  for (const LossCause& cause : causes) {
    const bool is_last_resort = cause.code == "quantized" && causes.size() > 1;
    if (!is_last_resort) lines.push_back(fact_line("cause", {{{cause.evidence + "."}}}));
    lines.push_back(fact_line(is_last_resort ? "or" : "cure", {{{cause.cure}}}));
  }
  return lines;
}

std::vector<Line> divergence_lines(const ValueComparison& comparison, bool names_suspects) {
  if (comparison.outcome() == Outcome::kUndecided)
    return {fact_line("diverges", {{{"undecided", Style::kCaution}, {": " + comparison.undecided}}})};
  if (comparison.first_divergence == nullptr) {
    if (std::ranges::none_of(comparison.values, &ComparedValue::counts))
      return {fact_line("diverges", {{{"unknown", Style::kCaution},
                                      {": no value had the same inputs in both recordings"}}})};
    const std::string bound = comparison.gates.any()
                                  ? "every value is within the tolerances"
                                  : fmt::format("no value is under {:g} dB", kDivergedBelow);
    return {fact_line("diverges", {{{"nowhere", Style::kGood}, {": " + bound}}})};
  }
  const ComparedValue& first = *comparison.first_divergence;
  const LinkedValue& value = *first.pair->value;
  const std::string error = fmt::format("SNR {}, largest error {}", snr_text(first.metrics.snr),
                                        plain_number(first.metrics.max_abs));
  std::vector<Line> lines = {
      fact_line("diverges", {{{"first at "}, {value.name.value_or("an unnamed value"), Style::kBad}},
                             {{first.metrics.problem.empty() ? error : first.metrics.problem}}})};
  // If only results were compared, every node of the model is a suspect, so none is listed.
  if (names_suspects && (first.snr_drop || value.role != ValueRole::kResult))
    append(lines, blame_lines(value, first.covers));
  return lines;
}

std::size_t count_inputs(const ValueComparison& comparison) {
  std::set<std::optional<std::string>> names;
  for (const Pairing::Pair& pair : comparison.pairing->pairs) names.insert(input_name_of(*pair.run));
  return names.size();
}

std::vector<Line> result_lines(const ValueComparison& comparison, std::size_t inputs) {
  std::vector<Line> lines;
  if (const ComparedValue* worst = comparison.worst_result; worst != nullptr && inputs > 1) {
    lines.push_back(fact_line(
        "inputs",
        {{{fmt::format("the worst of {} is ", inputs)}, {worst_input(comparison).value_or(""), Style::kBold}},
         {{worst->metrics.problem.empty()
               ? fmt::format("SNR {}, cosine {:.4f}", snr_text(worst->metrics.snr), worst->metrics.cosine)
               : worst->metrics.problem}}}));
  }
  const bool is_told_already =
      comparison.outcome() == Outcome::kUndecided && comparison.undecided == comparison.constant_slice;
  if (!comparison.constant_slice.empty() && !is_told_already)
    lines.push_back(fact_line("constant", {{{comparison.constant_slice, Style::kBad}}}));
  const LogitMetrics& all = comparison.logits;
  if (all.positions == 0) return lines;
  std::vector<Line> facts = {
      {{fmt::format("top-1 agrees at {} of {}", with_thousands(static_cast<double>(all.agreeing)),
                    counted(all.positions, "position")),
        all.agreeing == all.positions ? Style::kPlain : Style::kBad}}};
  if (comparison.has_too_few_top1())
    facts.push_back(
        {{"under the " + percent(comparison.gates.least_top1.value_or(0)) + " of --min-top1", Style::kBad}});
  if (!std::isnan(all.kl)) facts.push_back({{fmt::format("KL {} nats", plain_number(all.kl))}});
  lines.push_back(fact_line("logits", facts));
  return lines;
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

/// Hints on what to record next, if the worst layer is hidden in a partition, or if only the results of
/// the worst input were saved.
std::vector<Line> next_steps(const ValueComparison& comparison) {
  std::vector<Line> lines;
  const ComparedValue* worst = comparison.worst_layer;
  if (worst != nullptr && worst->has_notable_loss() && worst->pair->value->blob_node == nullptr &&
      worst->pair->value->from_delegate && sole_layer(*worst->pair->value, worst->covers) == nullptr)
    lines.push_back(
        note("To see inside XNNPACK's partitions, record both builds with `inspect record --values`."));
  if (worst != nullptr && comparison.worst_result != nullptr &&
      comparison.worst_result->pair->run->has_only_saved_results) {
    lines.push_back(note(fmt::format(
        "The layers are those of {}. For those of the worst input, record both builds with --inputs {}.npz.",
        input_name_of(*worst->pair->run).value_or(""), worst_input(comparison).value_or(""))));
  }
  return lines;
}

Table compared_table(const ValueComparison& comparison, bool several_runs, bool several_inputs) {
  // The table goes on for a while past the first divergence and the worst layer.
  const ComparedValue* furthest = comparison.values.data();
  for (const ComparedValue* row : {comparison.first_divergence, comparison.worst_layer})
    furthest = row != nullptr ? std::max(furthest, row) : furthest;
  constexpr std::size_t kRowsAfter = 60;
  TableOf table(items_of<ComparedItem>(comparison.values),
                static_cast<std::size_t>(furthest - comparison.values.data()) + kRowsAfter);
  if (several_runs) table.show(several_inputs ? "input" : "run");
  add_value_columns(table);
  table.compose({"SNR"}, [](auto& item) { return Text{snr_text(item.metrics->snr)}; });
  table.compose({"error", 1, Fit::kWhole}, [](const ComparedItem& item) -> Text {
    // The bar is empty at 140 dB, about float32's rounding error, and full at 0 dB, where the noise is
    // as strong as the signal.
    const double snr = item.metrics->snr;
    if (std::isnan(snr)) return {};
    return {"", snr < kDivergedBelow ? Style::kCaution : Style::kAccent, std::clamp(1 - snr / 140, 0.0, 1.0)};
  });
  table.compose({"drop"}, [worst = comparison.worst_layer](const ComparedItem& item) {
    const double drop = item.compared->snr_drop.value_or(0);
    return Text{drop >= 1 && item.metrics->problem.empty() ? fmt::format("{:.1f}", drop) : "",
                item.compared == worst && worst->has_notable_loss() ? Style::kBad : Style::kPlain};
  });
  table.show("max_abs", {"max", 1});
  table.show("mse", {.expendable = 5});
  table.compose({"cosine", comparison.gates.least_cosine ? 0 : 4}, [](auto& item) {
    return Text{std::isnan(item.metrics->cosine) ? "" : fmt::format("{:.6f}", item.metrics->cosine)};
  });
  if (table.has([](auto& item) { return item.compared->logits && item.compared->logits->top1() < 1; }))
    table.show("top1", {"top-1"});
  table.compose(aside(2, {}, "nodes"), [](const ComparedItem& item) {
    return Text{item.compared->covers.size() > 1 ? std::to_string(item.compared->covers.size()) : ""};
  });
  table.show("source", source_look(3));
  table.compose({"", 0, Fit::kWhole, Style::kBad}, [](const ComparedItem& item) -> Text {
    if (!is_read(*item.run, *item.value))
      return {item.metrics->snr >= kDivergedBelow ? "" : "unused", Style::kDim};
    if (!item.metrics->problem.empty()) return {std::string(before(item.metrics->problem, " "))};
    return {item.compared->passed == false ? "FAIL" : ""};
  });
  return table;
}

std::vector<Section> compare_sections(const ValueComparison& comparison) {
  const Pairing& pairing = *comparison.pairing;
  const bool several_runs = pairing.pairs.front().run != pairing.pairs.back().run;
  const std::size_t inputs = count_inputs(comparison);
  Section section{culprit_lines(comparison), compared_table(comparison, several_runs, inputs > 1),
                  unmatched_lines(pairing)};
  // List the nodes behind the first divergence if no worst layer is shown, or if a gate failed at another
  // value. Without a gate, the first value under 60 dB is usually just the first quantized one.
  const bool names_suspects = section.lead.empty() || (comparison.gates.any() &&
                                                       comparison.first_divergence != comparison.worst_layer);
  append(section.lead, divergence_lines(comparison, names_suspects));
  append(section.lead, result_lines(comparison, inputs));
  const std::string run =
      several_runs ? "" : fmt::format(" of run {}", pairing.pairs.front().run->run.number);
  section.lead.push_back(fact_line(
      "compared",
      {{{fmt::format("{}{} with {}", counted(pairing.pairs.size(), "value"), run, pairing.against)}}}));
  append(section.notes, next_steps(comparison));
  return {section};
}

}  // namespace

Report compare_report(const ValueComparison& comparison) {
  Report report{.command = "compare",
                .diagnostics = comparison.diagnostics,
                .head = std::vector{CompareHead{&comparison}},
                .rows = [&comparison] { return items_of<ComparedItem>(comparison.values); },
                .sections = [&comparison] { return compare_sections(comparison); }};
  return with_notes_shown(std::move(report));
}

ReportSchema compare_schema() { return report_schema<CompareHead, ComparedItem>("compare", "compare"); }

}  // namespace etinspect
