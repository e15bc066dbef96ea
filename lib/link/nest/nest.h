#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/nest/calls.h"
#include "link/row.h"

namespace etinspect {

/// The unit of each backend's events, from --backend-unit. `Unit::kTicks` stands for the runtime's ticks.
using BackendUnits = std::map<std::string, Unit, std::less<>>;

struct NestOptions {
  Unit tick_unit = Unit::kNs;
  BackendUnits backend_units;
  /// The model's backend, if it has only one. Events logged during a load have no instruction that names
  /// their backend, so those that no backend recognises get this one.
  std::optional<std::string> only_backend;
};

/// One row per column, with its kind, parent, backend and clock. `plan`, if known, names the backends.
std::vector<Row> nest(const Calls& calls, const Plan* plan, const NestOptions& options);

/// Reorders rows as they ran, parents before children, and fills in `children`.
std::vector<Row> in_execution_order(std::vector<Row> rows);

}  // namespace etinspect
