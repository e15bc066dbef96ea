#pragma once

#include <memory>
#include <span>
#include <vector>

namespace etinspect {

/// One amount per run, such as a latency, with the runs grouped by the dump that they came from.
struct Series {
  std::vector<double> ticks;
  /// Where each dump's runs end among `ticks`.
  std::shared_ptr<const std::vector<std::size_t>> dump_ends;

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

}  // namespace etinspect
