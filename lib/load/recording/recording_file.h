#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "model/recording.h"

namespace etinspect {

/// Reads a recording.json; schemas/recording.schema.json describes it. Unknown keys are ignored, and a JSON
/// null means the same as a missing key. Returns nullopt for another tool's file that happens to have the
/// name. Errors name the file and the key.
std::optional<Recording> read_recording(const std::string& name, const Bytes& file);

}  // namespace etinspect
