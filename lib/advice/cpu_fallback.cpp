#include <fmt/format.h>

#include "advice/remedies.h"
#include "advice/rules.h"
#include "base/lists.h"
#include "base/text.h"

namespace etinspect::advice {

Findings cpu_fallback(const Subject& subject) {
  Findings findings;
  for (const Layers& layers : subject.backends) {
    const Pieces on_cpu =
        filtered(layers.pieces, [](auto* layer) { return layer->main_row().reading.device == Device::kCpu; });
    std::optional<Finding> finding = subject.finding("cpu-fallback", on_cpu);
    if (!finding) continue;
    finding->evidence =
        fmt::format("{} puts {} of its {} on the CPU.{}", layers.backend.value_or("The backend"),
                    on_cpu.size(), counted(layers.pieces.size(), "layer"),
                    on_cpu.front()->main_row().reading.estimated ? " The time is its own estimate." : "");
    finding->action = remedies_for(layers.backend).for_cpu_layers;
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace etinspect::advice
