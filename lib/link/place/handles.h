#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/record.h"

namespace etinspect {

/// The first step of linking: the distinct debug handles of an instruction, or of one `delegate_id` inside
/// it. The id must equal a key of the delegate's map; a part of a key does not match.
std::vector<DebugHandle> resolve_handles(const Method& method, InstructionId instruction,
                                         std::optional<std::string_view> delegate_id = std::nullopt);

/// Drops repeats and keeps the order.
std::vector<DebugHandle> distinct(std::vector<DebugHandle> handles);

}  // namespace etinspect
