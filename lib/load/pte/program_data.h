#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "load/checked_tables.h"
#include "load/pte/weight_table.h"
#include "program_generated.h"

namespace etinspect {

/// What a program's methods share: its segments, and the weights and blobs in them.
class ProgramData {
 public:
  /// `segment_area` is the file from the segments' base on.
  ProgramData(Program& program, const wire::pte::Program& root, std::string_view segment_area,
              CopyAllowance& allowance);

  /// The weight that holds `tensor`'s value or initial value, if any. `slot` has the tensor's fields that
  /// were already read.
  std::optional<WeightId> weight_of(const wire::pte::Tensor& tensor, const TensorSlot& slot,
                                    const Sizes& shape);
  std::shared_ptr<const Delegate> delegate_of(const wire::pte::Delegate& saved);

 private:
  [[nodiscard]] std::string_view segment(std::uint32_t index) const;
  /// The bytes from entry `index` of the table up to the next entry.
  [[nodiscard]] std::string_view datum(const wire::pte::Offsets& table, std::uint32_t index) const;

  Program& program_;
  const wire::pte::Program& root_;
  CopyAllowance& allowance_;
  WeightTable weights_;
  std::vector<std::string_view> segments_;
  std::map<std::tuple<std::string_view, std::uint64_t, std::uint64_t>, std::shared_ptr<const Delegate>>
      delegates_;
  std::uint64_t blob_bytes_ = 0;
};

}  // namespace etinspect
