#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/dtype.h"

namespace etinspect {

using Sizes = std::vector<std::int64_t>;

struct TensorLayout {
  DType dtype = DType::kUnknown;
  Sizes sizes;
  /// In elements.
  Sizes strides;
};

/// Fails on a negative size, or a product that no memory could hold.
std::uint64_t element_count(const Sizes& sizes);
Sizes contiguous_strides(const Sizes& sizes);

/// True if the elements fill their storage exactly once, in some order of the dimensions.
bool is_dense(const TensorLayout& layout);

/// A tensor's layout and its bytes. The layout has been checked to lie within the bytes.
class Tensor {
 public:
  /// Fails if the layout reaches past `storage`.
  Tensor(TensorLayout layout, const Bytes& storage);

  template <typename Number>
  static Tensor scalar(DType dtype, Number value) {
    return {{dtype}, Bytes(std::string(reinterpret_cast<const char*>(&value), sizeof value))};
  }

  [[nodiscard]] const TensorLayout& layout() const { return layout_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] const Bytes& storage() const { return storage_; }

  /// A dense tensor as a 1-D tensor in storage order, and any other unchanged. It is quicker to read, for
  /// callers that do not care about the order of the elements.
  [[nodiscard]] Tensor in_memory_order() const;

 private:
  TensorLayout layout_;
  std::uint64_t count_;
  Bytes storage_;
};

/// Reads a tensor in row-major order, a piece at a time, whatever its strides.
class ElementReader {
 public:
  explicit ElementReader(const Tensor& tensor);

  /// The next elements as stored; empty at the end. Tensors of one shape give pieces of one length.
  std::string_view next_bytes();
  /// The same as doubles. A complex element gives its two parts.
  std::span<double> next();

 private:
  const Tensor& tensor_;
  bool contiguous_;
  std::uint64_t done_ = 0;
  Sizes index_;
  std::int64_t offset_ = 0;
  std::string gathered_;
  std::vector<double> decoded_;
};

}  // namespace etinspect
