#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace etinspect {

/// A Python slice. It only says which items count, so a negative step does not reorder them.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;

  [[nodiscard]] bool selects(std::size_t index, std::size_t count) const;
};

Slice parse_slice(std::string_view text);

}  // namespace etinspect
