#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "link/row.h"

namespace etinspect {

/// What a track counts: the runtime's ticks, a GPU's time, an NPU's cycles, or a console log's counter.
/// Amounts of two measures are never added. The default is the runtime's ticks.
struct TrackMeasure {
  /// Null for the runtime's ticks, whose unit is the profile's `Timebase`.
  std::optional<Unit> unit;
  /// The backend whose clock it is, if that is known.
  std::optional<std::string> backend;
  /// The name of a console log's counter.
  std::optional<std::string> counter;
  /// The device that ran the layers, if the backend says. It is used in titles, and ignored when measures are
  /// compared.
  std::optional<Device> device;

  [[nodiscard]] bool is_runtime() const { return !unit; }
  /// "GPU", or the backend's name if it does not say what ran the work.
  [[nodiscard]] std::string title() const;
  /// "on the GPU's clock".
  [[nodiscard]] std::string description() const;
  /// The scale from this measure's amounts to a report's unit, given the scale for the runtime's ticks.
  [[nodiscard]] Scale scale(const Scale& runtime) const {
    return unit ? scale_of(*unit, runtime.unit) : runtime;
  }
  /// Null if the amounts cannot be converted to time, such as cycles without a frequency.
  [[nodiscard]] std::optional<double> nanoseconds_per_tick(const Timebase& timebase) const;

  friend bool operator==(const TrackMeasure& a, const TrackMeasure& b) {
    return a.identity() == b.identity();
  }
  friend bool operator<(const TrackMeasure& a, const TrackMeasure& b) { return a.identity() < b.identity(); }

 private:
  using Name = const std::optional<std::string>&;
  [[nodiscard]] std::tuple<Name, Name, std::optional<Unit>> identity() const {
    return {counter, backend, unit};
  }
};

/// What the row's times are counted in.
TrackMeasure measure_of(const Row& row);

}  // namespace etinspect
