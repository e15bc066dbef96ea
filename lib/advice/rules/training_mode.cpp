// Dropout is the one sign. Batch norm does not export in training mode, and instance norm uses the batch's
// own statistics after eval() too.
#include <fmt/format.h>

#include <algorithm>

#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {

Findings training_mode(const Subject& subject) {
  const Pieces dropouts = unclaimed(subject.kernels, [&](const Piece& kernel) {
    return kernel.op == "native_dropout" &&
           (kernel.step == nullptr ||
            std::ranges::count(subject.flow->numbers(*kernel.step, "train", 2), 0) == 0);
  });
  // The results are wrong however little time it takes, so the least share does not apply.
  if (dropouts.empty()) return {};
  Finding finding = subject.claim("training-mode", RemedyId::kEval, dropouts);
  finding.op = "dropout";
  finding.evidence = fmt::format(
      "The model was exported in training mode. {} random elements in every run, so the results are random "
      "too.",
      counted(dropouts.size(), "dropout kernel") + (dropouts.size() == 1 ? " zeroes" : " zero"));
  return {finding};
}

}  // namespace etinspect::advice
