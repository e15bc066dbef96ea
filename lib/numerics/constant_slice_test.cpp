#include "numerics/constant_slice.h"

#include <numeric>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

Operand shaped(const Sizes& sizes, const std::vector<double>& values) {
  TensorLayout layout{DType::kFloat64, sizes};
  layout.strides = contiguous_strides(sizes);
  const Bytes bytes(
      std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)));
  return {Tensor(layout, bytes)};
}

std::vector<double> counting(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

/// The index of the constant slice, after `count` elements that are `step` apart were set to 7.
std::string found_after_flattening(const Sizes& sizes, std::size_t first, std::size_t step,
                                   std::size_t count) {
  const std::vector<double> expected = counting(element_count(sizes));
  std::vector<double> actual = expected;
  for (std::size_t i = 0; i < count; ++i) actual[first + i * step] = 7;
  return find_constant_slice(shaped(sizes, actual), shaped(sizes, expected)).value_or(ConstantSlice{}).index;
}

}  // namespace

TEST_CASE("a constant slice is found along any axis", "[numerics]") {
  CHECK(found_after_flattening({1, 3, 8}, 8, 1, 8) == "[:, 1, :]");
  CHECK(found_after_flattening({1, 8, 3}, 2, 3, 8) == "[:, :, 2]");
  CHECK(found_after_flattening({5, 4}, 4, 1, 4) == "[1, :]");
  CHECK(found_after_flattening({10}, 0, 1, 10) == "[:]");
  CHECK(found_after_flattening({1, 3, 8}, 8, 1, 7).empty());
}

TEST_CASE("a slice may be constant by chance, or because the expected one is", "[numerics]") {
  // Four samples of a classifier often round to one score for some class.
  CHECK(found_after_flattening({4, 100}, 5, 100, 4).empty());
  std::vector<double> expected = counting(16);
  std::vector<double> actual = expected;
  for (std::size_t i = 0; i < 8; ++i) {
    actual[i] = 0;
    expected[i] = 1e-9 * static_cast<double>(i);
  }
  CHECK(!find_constant_slice(shaped({2, 8}, actual), shaped({2, 8}, expected)));
}

TEST_CASE("a loud channel carries the SNR, and does not hide the others from the level", "[numerics]") {
  std::vector<double> expected(24, 1);
  std::vector<double> actual(24, 1.5);
  for (std::size_t i = 0; i < 8; ++i) expected[i] = actual[i] = 1000;
  const Metrics metrics = measure(shaped({1, 3, 2, 4}, actual), shaped({1, 3, 2, 4}, expected), {}, 1);
  CHECK(metrics.snr > 60);
  CHECK(metrics.level == close_to(10 * std::log10(4.0)));
  // Four elements are too few for a channel's SNR.
  const Metrics narrow = measure(shaped({6, 4}, actual), shaped({6, 4}, expected), {}, 0);
  CHECK(narrow.level == narrow.snr);
}

}  // namespace etinspect::testing
