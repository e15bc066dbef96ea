// The entry point of the link stage. It nests the events of the ETDumps, works out which method each run
// executed, and ties each event to its graph nodes, module and source line.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "link/nest/nest.h"
#include "link/profile.h"
#include "link/runs/phases.h"
#include "link/runs/run_selection.h"

namespace etinspect {

struct LinkOptions {
  RunSelection selection;
  PhaseOptions phases;
  /// If null, the unit is the one that a console log states, or else nanoseconds.
  std::optional<Unit> tick_unit;
  std::optional<double> hertz;
  BackendUnits backend_units;
};

/// Fails if a --method label is not a method of the ETRecord.
void check_method_names(const EtRecord& record, const std::vector<LabelledSlice>& methods);

/// `record` and `program` may be null: times need no symbols.
Profile link(std::shared_ptr<const Timings> timings, std::shared_ptr<const EtRecord> record,
             const LinkOptions& options, std::shared_ptr<const Program> program = nullptr);

}  // namespace etinspect
