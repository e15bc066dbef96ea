#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/program.h"

namespace etinspect {

/// Collects a program's weights, each once however often it is named.
class WeightTable {
 public:
  explicit WeightTable(Program& program) : program_(program) {}

  /// `data` and `key` must outlive the table.
  void add_named_data(std::string_view key, std::string_view data);

  /// Adds a weight that is the first `weight.bytes` of `data`. `data` must be a part of the program's file.
  WeightId stored(Weight weight, std::string_view data);
  /// Adds the weight that `weight.key` names: from the program's named data if it is there, or else as an
  /// external weight in a .ptd.
  WeightId named(Weight weight);
  WeightId external(Weight weight);

  /// The named data under `key`; empty if the program has none.
  [[nodiscard]] std::string_view named_data(std::string_view key) const;
  [[nodiscard]] FileRange range_of(std::string_view data) const;

 private:
  WeightId add(Weight weight);

  Program& program_;
  std::unordered_map<std::string_view, std::string_view> named_data_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, WeightId> stored_;
  std::unordered_map<std::string, WeightId> external_;
};

/// The `bytes` at `offset` of `whole`, or all that follow it. Fails if `what` does not lie within it.
std::string_view part_of(std::string_view whole, std::uint64_t offset, std::optional<std::uint64_t> bytes,
                         std::string_view what);

}  // namespace etinspect
