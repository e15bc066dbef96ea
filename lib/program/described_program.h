#pragma once

#include <memory>

#include "model/program.h"
#include "model/record.h"

namespace etinspect {

/// A .pte, and the ETRecord that names its modules.
struct DescribedProgram {
  std::shared_ptr<const Program> program;
  /// Null if none was given or it does not fit.
  std::shared_ptr<const EtRecord> record;
  Diagnostics diagnostics;
};

/// `record` may be null. One from another export is dropped, with a warning.
DescribedProgram describe_program(std::shared_ptr<const Program> program,
                                  std::shared_ptr<const EtRecord> record);

}  // namespace etinspect
