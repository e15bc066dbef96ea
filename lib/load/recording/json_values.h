// Checked readers for the values in a recording.json and in a history. A JSON null means the same as a
// missing key, and an error names the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/limits.h"
#include "model/recording.h"

namespace etinspect {

/// The largest count that is accepted. No dump has room for more runs, and a product of two such numbers
/// cannot overflow.
inline constexpr std::uint64_t kLargestCount = limits::kDumpBytes;

/// `wanted` is such as "a string".
[[noreturn]] void refuse_value(std::string_view key, const Json& value, std::string_view wanted);

std::uint64_t whole_number(std::string_view key, const Json& value, std::uint64_t least,
                           std::uint64_t most = kLargestCount);
std::optional<std::uint64_t> optional_number(const Json& object, std::string_view key, std::uint64_t least,
                                             std::uint64_t most = kLargestCount);
/// Null for an empty string too.
std::optional<std::string> optional_text(const Json& object, std::string_view key);

/// From the keys `executorch`, `machine` and `threads`.
Conditions conditions_in(const Json& object);
/// From the key `shapes`.
std::optional<InputShapes> optional_shapes(const Json& object);
/// From `"sweep": {"size": 16}` or `"sweep": {"threads": 2}`.
std::optional<SweepValue> optional_sweep(const Json& object);

}  // namespace etinspect
