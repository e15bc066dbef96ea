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
  /// Null takes what a console log said, else nanoseconds.
  std::optional<Unit> tick_unit;
  std::optional<double> hertz;
  BackendUnits backend_units;
};

/// Fails if a label is no method of the record.
void check_method_names(const EtRecord& record, const std::vector<LabelledSlice>& methods);

/// `record` and `program` may be null: times need no symbols.
Profile link(std::shared_ptr<const Timings> timings, std::shared_ptr<const EtRecord> record,
             const LinkOptions& options, std::shared_ptr<const Program> program = nullptr);

}  // namespace etinspect
