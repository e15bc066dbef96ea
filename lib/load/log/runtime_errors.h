#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "model/event.h"

namespace etinspect {

/// The error that ExecuTorch logs when an instruction fails. It does not name the method.
struct RuntimeError {
  InstructionId instruction = 0;
  /// As the runtime spells it, "aten::embedding.out". Empty if the line does not say, and null for a delegate
  /// call.
  std::optional<std::string> kernel;
};

/// The first such error in a console log.
std::optional<RuntimeError> read_runtime_error(const Bytes& file);

}  // namespace etinspect
