#include "advice/advice.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "advice/rules/rules.h"
#include "base/lists.h"

namespace etinspect {
namespace advice {
namespace {

/// The first rule to find a cause claims its kernels, so the more specific causes come first.
constexpr std::array kRulesOfMethods = {training_mode, constant_work, unfused_attention, nothing_delegated,
                                        not_delegated, conversions,   layout_changes,    cpu_fallback,
                                        float_weights, slow_kernel};
/// Their findings never have a time.
constexpr std::array kRemarksOnMethods = {many_partitions, float_layers, cold_start};
constexpr std::array kRulesOfPrograms = {grows_with_context, duplicate_weights, float_embeddings};

/// Each method's dataflow, made once for all its phases.
class Dataflows {
 public:
  /// Null if it is not known which method ran.
  const Dataflow* of(const Group& group) {
    const Block& block = *group.blocks.front();
    if (block.planned != nullptr) return &flows_.try_emplace(block.planned, *block.planned).first->second;
    if (block.symbols == nullptr || block.symbols->graph.nodes.empty()) return nullptr;
    return &flows_.try_emplace(block.symbols, block.symbols->graph).first->second;
  }

 private:
  std::map<const void*, Dataflow> flows_;
};

Findings apply_rules(const Subject& subject) {
  return joined(kRulesOfMethods, [&](MethodRule* rule) { return rule(subject); });
}

Findings advise_on(const Subject& subject) {
  Findings findings = apply_rules(subject);
  if (const std::string caveat = findings.empty() ? "" : subject.size_caveat(); !caveat.empty()) {
    for (Finding& finding : findings) finding.evidence += " " + caveat;
  }
  for (MethodRule* rule : kRemarksOnMethods) append(findings, rule(subject));
  return findings;
}

void add_modules_and_lines(Finding& finding) {
  std::set<std::string_view> modules;
  std::set<std::pair<std::string_view, int>> lines;
  for (const Location* location : std::exchange(finding.places, {})) {
    if (location->module && modules.insert(*location->module).second)
      finding.modules.push_back(*location->module);
    if (const Frame* line = location->shown_source();
        line != nullptr && lines.emplace(line->file, line->line).second)
      finding.lines.push_back(line);
  }
}

/// Times on different tracks do not compare, so the tracks go in the order of their weightiest findings.
void rank(Findings& findings) {
  std::map<TrackMeasure, double> weights;
  for (const Finding& finding : findings) {
    if (!finding.stake) continue;
    double& weight = weights[finding.stake->measure];
    weight = std::max(weight, finding.stake->weight);
  }
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    const Stake stake = finding.stake.value_or(Stake());
    return std::tuple(!finding.stake, finding.stake ? -weights[stake.measure] : 0, stake.measure,
                      -stake.ticks);
  });
}

}  // namespace
}  // namespace advice

std::vector<Finding> advise(const Consultation& asked) {
  advice::Findings findings;
  if (asked.groups != nullptr) {
    advice::Dataflows flows;
    for (const Group& group : *asked.groups)
      append(findings, advice::advise_on(advice::Subject(asked, group, flows.of(group))));
  }
  Symbols symbols(asked.record, asked.program);
  for (const ProgramMethod* method : asked.methods) {
    const advice::Dataflow flow(*method);
    append(findings, advice::advise_on(advice::Subject(asked, *method, flow, symbols)));
  }
  for (advice::ProgramRule* rule : advice::kRulesOfPrograms) append(findings, rule(asked));
  advice::rank(findings);
  for (Finding& finding : findings) {
    advice::add_modules_and_lines(finding);
    finding.action = advice::action_for(advice::remedy_of(finding.remedy), asked.release);
  }
  return findings;
}

std::optional<Finding> leading_finding(const Consultation& asked) {
  constexpr double kSmallPart = 0.1;
  const double all_ticks = sum_of(*asked.groups, &Group::total_ticks);
  advice::Dataflows flows;
  advice::Findings findings;
  for (const Group& group : *asked.groups) {
    if (group.total_ticks() >= kSmallPart * all_ticks)
      append(findings, advice::apply_rules(advice::Subject(asked, group, flows.of(group))));
  }
  advice::rank(findings);
  if (findings.empty() || !findings.front().stake || findings.front().stake->weight < asked.least_share)
    return std::nullopt;
  return std::move(findings.front());
}

}  // namespace etinspect
