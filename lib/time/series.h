#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/units.h"

namespace etinspect {

/// A time for each of some runs, which remembers the dump of each and the clock.
struct Series {
  std::vector<double> ticks;
  /// Where each dump's runs end among `ticks`.
  std::shared_ptr<const std::vector<std::size_t>> dump_ends;
  /// Null for the runtime's clock.
  std::optional<Unit> own_unit;

  [[nodiscard]] std::size_t dumps() const { return dump_ends->size(); }

  [[nodiscard]] std::span<const double> in_dump(std::size_t dump) const {
    const std::size_t start = dump == 0 ? 0 : (*dump_ends)[dump - 1];
    return std::span(ticks).subspan(start, (*dump_ends)[dump] - start);
  }

  /// One figure for each dump.
  template <typename Statistic>
  [[nodiscard]] std::vector<double> per_dump(Statistic statistic) const {
    std::vector<double> figures(dumps());
    for (std::size_t i = 0; i < figures.size(); ++i)
      figures[i] = statistic({in_dump(i).begin(), in_dump(i).end()});
    return figures;
  }
};

/// How figures on a clock become the report's, given how the runtime's do.
inline Scale scale_of(std::optional<Unit> own_unit, const Scale& runtime) {
  return own_unit ? scale_of(*own_unit, runtime.unit) : runtime;
}

}  // namespace etinspect
