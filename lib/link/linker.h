#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "link/blocks.h"
#include "link/nest.h"
#include "link/recording.h"

namespace etinspect {

struct LinkOptions {
  RunSelection selection;
  /// Null takes what a console log said, else nanoseconds.
  std::optional<Unit> tick_unit;
  std::optional<double> hertz;
  BackendUnits backend_units;
};

/// Fails if a label is no method of the record.
void check_method_names(const Record& record, const std::vector<LabelledSlice>& methods);

/// `record` may be null: times need no symbols.
Recording link(std::shared_ptr<const Profile> profile, std::shared_ptr<const Record> record,
               const LinkOptions& options);

}  // namespace etinspect
