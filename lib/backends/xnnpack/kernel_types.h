#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"

namespace etinspect::xnnpack {

enum class Role {
  kUnknown,
  kMatrix,
  kTranspose,
  kReshape,
  kCopy,
  kPad,
  kClamp,
  kConvert,
  kUnary,
  kBinary,
  kOther
};

/// One kind of operation, under its names in an ETDump, in a blob and in a graph. Each field lists names,
/// with spaces between them.
struct KernelType {
  /// Without spaces and in lower case.
  std::string_view kernels;
  std::string_view blob_nodes;
  std::string_view ops;
  Role role = Role::kOther;

  [[nodiscard]] bool is_unary() const {
    return role == Role::kUnary || role == Role::kClamp || role == Role::kConvert;
  }
  [[nodiscard]] bool is_elementwise() const { return is_unary() || role == Role::kBinary; }
};

/// Types can be compared by address. A batch norm that is not folded away runs as a convolution, and has that
/// type.
const KernelType& type_of(const Node& node);
const KernelType& type_of(const XnnNode& node);

/// An event's name, such as "Fully Connected (NC, QS8, QC8W) GEMM #2", taken apart.
struct Kernel {
  explicit Kernel(std::string_view event_name);

  /// "fullyconnected"
  std::string name;
  const KernelType* type;
  /// For a convolution or a matrix product: whether it has 8- or 4-bit operands, and the float type in its
  /// name, if there is exactly one.
  bool is_quantized;
  DType float_type = DType::kUnknown;

  /// True for an elementwise kernel whose name does not give its operator. "Invalid Unary Op" is a lookup
  /// table that replaces a chain of 8-bit elementwise nodes. "Unary Elementwise" is any unary operator in
  /// releases 0.5 and 0.6.
  [[nodiscard]] bool is_unnamed_unary() const {
    return name == "invalidunaryop" || name == "unaryelementwise";
  }
};

std::vector<Kernel> kernels_of(BackendEvents events);

}  // namespace etinspect::xnnpack
