#pragma once

#include <span>
#include <vector>

#include "gate/statistics/samples.h"

namespace etinspect {

/// The sum of each layer's fastest time on a side. Noise only adds time, and seldom to the same layer in
/// every run, so a floor stays put on a busy machine.
class Floors {
 public:
  Floors(std::span<const LayerPair> layers, std::size_t dumps_a_side);

  [[nodiscard]] double base() const { return base_; }
  [[nodiscard]] double changed() const { return changed_; }
  [[nodiscard]] double change() const { return base_ == changed_ ? 0 : changed_ / base_ - 1; }

  /// How often the floor rises at least as much, or with `rises` false falls at least as much, when the dumps
  /// are dealt to the sides at random. The new side's times are first divided by `factor`, which asks
  /// whether it differs from being that much slower.
  [[nodiscard]] double p_value(bool rises, double factor = 1) const;

 private:
  std::size_t dumps_;
  /// For each layer, its fastest time in the base's dumps and then in the new ones.
  std::vector<std::vector<double>> fastest_;
  double base_ = 0;
  double changed_ = 0;
};

}  // namespace etinspect
