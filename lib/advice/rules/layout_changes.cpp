#include <fmt/format.h>

#include <algorithm>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

bool is_known_layout_change(const Piece* layer) {
  const Remark remark = layer->work->main_row().reading.remark;
  // A transfer among a GPU's layers is a shader that repacks a tensor.
  return remark == Remark::kInsertedTranspose ||
         (remark == Remark::kTransfer && !layer->work->measure().is_runtime());
}

}  // namespace

Findings layout_changes(const Subject& subject) {
  Findings findings;
  for (const Layers& layers : subject.backends) {
    const Pieces changes = unclaimed(layers.pieces, [](const Piece& layer) {
      return is_known_layout_change(&layer) || family_of_unlinked(layer) == Family::kTranspose;
    });
    if (!subject.matter(changes)) continue;
    const Diagnosis diagnosis = advice_for(layers.backend).for_layout_changes(subject, changes);
    Finding& finding = findings.emplace_back(subject.claim("layout-changes", diagnosis.remedy, changes));
    locate_beside(finding, changes, layers.pieces);
    finding.evidence = trim(
        fmt::format("{} runs {} that only {} data. {} {}", layers.title(), counted(changes.size(), "kernel"),
                    changes.size() == 1 ? "reorders" : "reorder",
                    std::ranges::all_of(changes, is_known_layout_change)
                        ? "The model did not ask for that."
                        : "The model may have asked for some of that; the .pte tells, and shows the cause.",
                    diagnosis.reason));
  }
  return findings;
}

}  // namespace etinspect::advice
