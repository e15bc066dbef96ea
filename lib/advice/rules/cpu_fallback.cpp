#include <fmt/format.h>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/text.h"

namespace etinspect::advice {

Findings cpu_fallback(const Subject& subject) {
  Findings findings;
  for (const Layers& layers : subject.backends) {
    const Pieces on_cpu = unclaimed(layers.pieces, [](const Piece& layer) {
      return layer.work->main_row().reading.device == Device::kCpu;
    });
    if (!subject.matter(on_cpu)) continue;
    Finding& finding = findings.emplace_back(
        subject.claim("cpu-fallback", advice_for(layers.backend).for_cpu_layers, on_cpu));
    finding.evidence = fmt::format(
        "{} puts {} of its {} on the CPU.{}", layers.title(), on_cpu.size(),
        counted(layers.pieces.size(), "layer"),
        on_cpu.front()->work->main_row().reading.estimated ? " The time is its own estimate." : "");
  }
  return findings;
}

}  // namespace etinspect::advice
