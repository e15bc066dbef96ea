#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies.h"
#include "advice/rules.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

bool is_known_layout_change(const Work* layer) {
  const Remark remark = layer->main_row().reading.remark;
  // A transfer among a GPU's layers is a shader that repacks a tensor.
  return remark == Remark::kInsertedTranspose ||
         (remark == Remark::kTransfer && !layer->measure().is_runtime());
}

}  // namespace

Findings layout_changes(const Subject& subject) {
  Findings findings;
  for (const Layers& layers : subject.backends) {
    const Pieces changes = filtered(layers.pieces, [](const Work* layer) {
      return is_known_layout_change(layer) || family_of_unlinked(*layer) == Family::kTranspose;
    });
    std::optional<Finding> finding = subject.finding("layout-changes", changes);
    if (!finding) continue;
    locate_beside(*finding, changes, layers);
    finding->evidence =
        fmt::format("{} runs {} that only {} data. {}", layers.backend.value_or("The backend"),
                    counted(changes.size(), "kernel"), changes.size() == 1 ? "reorders" : "reorder",
                    std::ranges::all_of(changes, is_known_layout_change)
                        ? "The model did not ask for that."
                        : "The model may have asked for some of that; the .pte or the record tells.");
    finding->action = remedies_for(layers.backend).for_layout_changes;
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace etinspect::advice
