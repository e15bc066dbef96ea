#include <fmt/format.h>

#include <algorithm>

#include "advice/rules/rules.h"
#include "time/rollup.h"
#include "time/tokens.h"

namespace etinspect::advice {

Findings grows_with_context(const Consultation& asked) {
  constexpr double kLeastGrowth = 0.15;
  // With fewer, a tenth of the steps is too few for a median.
  constexpr std::size_t kLeastSteps = 30;
  if (asked.profile == nullptr) return {};
  const std::optional<Growth> growth = analyze_tokens(*asked.profile, *asked.groups).growth;
  if (!growth || growth->change < kLeastGrowth || growth->steps < kLeastSteps) return {};
  const std::vector<Bucket> ops = roll_up(*growth->group, growth->group->runtime(), {By::kOp});
  const auto grown = std::ranges::find(ops, growth->op, [](const Bucket& op) { return op.key.text; });
  // A machine that slowed as a whole would have slowed this operator no more than the rest.
  if (grown == ops.end() || growth->op_ticks < 1.5 * growth->change * grown->typical) return {};
  const Work& first = *grown->work.front();
  const std::string op(first.op ? base_op(*first.op) : kernel_op(first.main_row().event->name));
  return {{.code = "grows-with-context",
           .remedy = RemedyId::kTryShorterContext,
           .method = growth->group->method,
           .phase = growth->group->phase,
           .op = first.location().original_op.value_or(op),
           .places = mapped(grown->work, [](const Work* work) { return &work->location(); }),
           .evidence = fmt::format(
               "Over {} steps, a step gets {} slower, and {} by {}. Attention reads every token before it.",
               growth->steps, whole_percent(growth->change), op, asked.time_text(growth->op_ticks))}};
}

}  // namespace etinspect::advice
