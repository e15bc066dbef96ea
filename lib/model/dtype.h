#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace etinspect {

enum class DType {
  kUnknown,
  kBool,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
  kFloat8E5m2,
  kFloat8E4m3fn,
  kFloat8E5m2fnuz,
  kFloat8E4m3fnuz,
  kComplex32,
  kComplex64,
  kComplex128,
  kQint8,
  kQuint8,
  kQint32,
  kQuint4x2,
  kQuint2x4,
  kBits16,
};

/// One row of the table of element types. Each file format numbers or names them in its own way.
struct DTypeInfo {
  DType dtype;
  /// As PyTorch spells it.
  std::string_view name;
  std::size_t bytes;
  /// The type's number in an ETDump, and in an ETRecord's graph; -1 where the format has none.
  int dump_code;
  int graph_code;
  /// The type's name in a .npy file, and in a file from `torch.save`; empty where the format has none.
  std::string_view numpy_code;
  std::string_view torch_storage;
  bool is_floating = false;
};

const DTypeInfo& info(DType dtype);
DType dtype_from_dump(int code);
DType dtype_from_graph(std::int64_t code);
/// Looks `text` up in one of the text columns, such as `&DTypeInfo::numpy_code`.
DType dtype_from_text(std::string_view DTypeInfo::*column, std::string_view text);

inline bool is_complex(DType dtype) {
  return dtype == DType::kComplex32 || dtype == DType::kComplex64 || dtype == DType::kComplex128;
}
inline bool is_floating(DType dtype) { return info(dtype).is_floating; }

}  // namespace etinspect
