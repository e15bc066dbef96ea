#include <fmt/format.h>

#include <algorithm>

#include "advice/rules.h"
#include "time/rollup.h"
#include "time/tokens.h"

namespace etinspect::advice {

Findings grows_with_context(const Consultation& asked) {
  constexpr double kLeastGrowth = 0.15;
  // With fewer, a tenth of the steps is too few for a median.
  constexpr std::size_t kLeastSteps = 30;
  const std::optional<Growth> growth = analyze_tokens(asked.profile, asked.groups).growth;
  if (!growth || growth->change < kLeastGrowth || growth->steps < kLeastSteps) return {};
  const std::vector<Bucket> ops = roll_up(*growth->group, growth->group->runtime(), {By::kOp});
  const auto grown = std::ranges::find(ops, growth->op, [](const Bucket& op) { return op.key.text; });
  // A machine that slowed as a whole would have slowed this operator no more than the rest.
  if (grown == ops.end() || growth->op_ticks < 1.5 * growth->change * grown->typical) return {};
  Finding finding{.code = "grows-with-context",
                  .group = growth->group,
                  .op = std::string(original_op_of(*grown->work.front()))};
  locate(finding, grown->work);
  finding.evidence = fmt::format("Over {} steps, a step gets {} slower, and {} by {}.", growth->steps,
                                 whole_percent(growth->change), op_of_kernel(*grown->work.front()),
                                 asked.time_text(growth->op_ticks));
  finding.action =
      "Attention reads every token before it. Keep prompts and histories short, and judge the speed at the "
      "context that users reach.";
  return {finding};
}

}  // namespace etinspect::advice
