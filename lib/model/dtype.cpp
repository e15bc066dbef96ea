#include "model/dtype.h"

#include <algorithm>
#include <array>

namespace etinspect {
namespace {

constexpr auto kTypes = std::to_array<DTypeInfo>({
    {DType::kUnknown, "unknown", 1, -1, -1, "", ""},
    {DType::kBool, "bool", 1, 11, 12, "b1", "BoolStorage"},
    {DType::kUint8, "uint8", 1, 0, 1, "u1", "ByteStorage"},
    {DType::kUint16, "uint16", 2, 27, 14, "u2", ""},
    {DType::kUint32, "uint32", 4, 28, -1, "u4", ""},
    {DType::kUint64, "uint64", 8, 29, -1, "u8", ""},
    {DType::kInt8, "int8", 1, 1, 2, "i1", "CharStorage"},
    {DType::kInt16, "int16", 2, 2, 3, "i2", "ShortStorage"},
    {DType::kInt32, "int32", 4, 3, 4, "i4", "IntStorage"},
    {DType::kInt64, "int64", 8, 4, 5, "i8", "LongStorage"},
    {DType::kFloat16, "float16", 2, 5, 6, "f2", "HalfStorage", true},
    {DType::kBfloat16, "bfloat16", 2, 15, 13, "", "BFloat16Storage", true},
    {DType::kFloat32, "float32", 4, 6, 7, "f4", "FloatStorage", true},
    {DType::kFloat64, "float64", 8, 7, 8, "f8", "DoubleStorage", true},
    {DType::kFloat8E5m2, "float8_e5m2", 1, 23, 15, "", "", true},
    {DType::kFloat8E4m3fn, "float8_e4m3fn", 1, 24, 16, "", "", true},
    {DType::kFloat8E5m2fnuz, "float8_e5m2fnuz", 1, 25, -1, "", "", true},
    {DType::kFloat8E4m3fnuz, "float8_e4m3fnuz", 1, 26, -1, "", "", true},
    {DType::kComplex32, "complex32", 4, 8, 9, "", "", true},
    {DType::kComplex64, "complex64", 8, 9, 10, "c8", "ComplexFloatStorage", true},
    {DType::kComplex128, "complex128", 16, 10, 11, "c16", "ComplexDoubleStorage", true},
    {DType::kQint8, "qint8", 1, 12, -1, "i1", ""},
    {DType::kQuint8, "quint8", 1, 13, -1, "u1", ""},
    {DType::kQint32, "qint32", 4, 14, -1, "i4", ""},
    {DType::kQuint4x2, "quint4x2", 1, 16, -1, "u1", ""},
    {DType::kQuint2x4, "quint2x4", 1, 17, -1, "u1", ""},
    {DType::kBits16, "bits16", 2, 22, -1, "u2", ""},
});

template <typename Key, typename Column>
DType find_type(Column column, Key key) {
  const auto* found = std::ranges::find(kTypes, key, column);
  return found == kTypes.end() ? DType::kUnknown : found->dtype;
}

}  // namespace

const DTypeInfo& info(DType dtype) { return *std::ranges::find(kTypes, dtype, &DTypeInfo::dtype); }
DType dtype_from_dump(int code) { return find_type(&DTypeInfo::dump_code, code); }
DType dtype_from_graph(std::int64_t code) { return find_type(&DTypeInfo::graph_code, code); }
DType dtype_from_text(std::string_view DTypeInfo::*column, std::string_view text) {
  return find_type(column, text);
}

}  // namespace etinspect
