#include "model/tensor.h"

#include "base/numbers.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::vector<double> elements(const TensorLayout& layout, const std::string& bytes) {
  const Tensor tensor(layout, Bytes(bytes));
  ElementReader reader(tensor);
  const std::span<double> piece = reader.next();
  return {piece.begin(), piece.end()};
}

}  // namespace

TEST_CASE("small floats decode to the values that PyTorch gives", "[model]") {
  using Doubles = std::vector<double>;
  const auto flat = [](DType dtype, const std::string& bytes) {
    return elements({dtype, {std::ssize(bytes) / static_cast<int>(info(dtype).bytes)}, {1}}, bytes);
  };
  CHECK(flat(DType::kFloat16, {"\x00\x3c\xff\x7b\x01\x00\x00\xfc", 8}) ==
        Doubles{1, 65504, 0x1p-24, -kInfinity});
  CHECK(flat(DType::kBfloat16, "\x80\x3f\x49\xc0") == Doubles{1, -3.140625});
  CHECK(flat(DType::kFloat8E5m2, "\x3c\x7b\x7c") == Doubles{1, 57344, kInfinity});
  CHECK(flat(DType::kFloat8E4m3fn, "\x38\x7e\x01") == Doubles{1, 448, 0x1p-9});
  CHECK(flat(DType::kFloat8E5m2fnuz, "\x40\x7f") == Doubles{1, 57344});
  CHECK(flat(DType::kFloat8E4m3fnuz, "\x40\x7f") == Doubles{1, 240});
  CHECK(std::isnan(flat(DType::kFloat8E4m3fn, "\xff").front()));
  CHECK(std::isnan(flat(DType::kFloat8E4m3fnuz, "\x80").front()));
}

TEST_CASE("elements come in row-major order whatever the strides", "[model]") {
  CHECK(elements({DType::kUint8, {2, 3}, {1, 2}}, "\1\2\3\4\5\6") == std::vector<double>{1, 3, 5, 2, 4, 6});
  CHECK(elements({DType::kUint8, {2, 2}, {0, 2}}, "\1\2\3") == std::vector<double>{1, 3, 1, 3});
  CHECK(elements({DType::kFloat32, {2, 0}, {1, 1}}, "").empty());
}

TEST_CASE("a layout cannot reach past its bytes", "[model]") {
  CHECK_THROWS_WITH(elements({DType::kUint8, {2, 3}, {4, 1}}, "123456"), says("past the end"));
  CHECK_THROWS_WITH(elements({DType::kUint8, {2}, {-1}}, "123456"), says("past the end"));
  CHECK_THROWS_WITH(elements({DType::kUint8, {1LL << 40, 1LL << 40}, {0, 0}}, "1"), says("impossible"));
  CHECK_THROWS_WITH(elements({DType::kUint8, {1LL << 40}, {0}}, "1"), says("limit"));
}

}  // namespace etinspect::testing
