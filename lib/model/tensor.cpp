#include "model/tensor.h"

#include <algorithm>
#include <cmath>
#include "base/error.h"
#include "base/limits.h"
#include "base/numbers.h"

namespace etinspect {
namespace {

constexpr std::uint64_t kMostElements = 1ULL << 56;
/// How an 8- or 16-bit float encodes infinity and NaN:
/// - kIeee: the top exponent is reserved for them, as in IEEE 754.
/// - kFinite ("fn"): there is no infinity, and NaN has all exponent and mantissa bits set.
/// - kFiniteNoNegativeZero ("fnuz"): there is no infinity, and NaN has the bits of negative zero.
enum class Specials { kIeee, kFinite, kFiniteNoNegativeZero };

double decode_small_float(unsigned bits, unsigned exponent_bits, unsigned mantissa_bits, Specials specials) {
  const unsigned top = (1U << exponent_bits) - 1;
  const unsigned mantissa = bits & ((1U << mantissa_bits) - 1);
  const unsigned exponent = bits >> mantissa_bits & top;
  const double sign = (bits >> (exponent_bits + mantissa_bits)) != 0 ? -1 : 1;
  if (specials == Specials::kIeee && exponent == top) {
    return mantissa == 0 ? sign * kInfinity : kNan;
  }
  if (specials == Specials::kFinite && (bits & 0x7FU) == 0x7F) return kNan;
  if (specials == Specials::kFiniteNoNegativeZero && bits == 0x80) return kNan;
  const unsigned bias = top / 2 + (specials == Specials::kFiniteNoNegativeZero ? 1 : 0);
  const unsigned significand = exponent == 0 ? mantissa : mantissa + (1U << mantissa_bits);
  return sign * std::ldexp(significand, static_cast<int>(std::max(exponent, 1U) - bias - mantissa_bits));
}

template <unsigned kExponentBits, unsigned kMantissaBits, Specials kSpecials>
const std::vector<float>& small_float_table() {
  static const std::vector<float> kTable = [] {
    std::vector<float> table(std::size_t{2} << (kExponentBits + kMantissaBits));
    for (unsigned bits = 0; bits < table.size(); ++bits) {
      table[bits] = static_cast<float>(decode_small_float(bits, kExponentBits, kMantissaBits, kSpecials));
    }
    return table;
  }();
  return kTable;
}

template <typename Stored, typename Convert>
void decode_each(std::string_view bytes, std::vector<double>& out, Convert convert) {
  out.resize(bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = static_cast<double>(convert(load_unaligned<Stored>(bytes.data() + i * sizeof(Stored))));
  }
}

template <typename Stored>
void decode_as(std::string_view bytes, std::vector<double>& out) {
  decode_each<Stored>(bytes, out, [](Stored value) { return value; });
}

template <typename Stored>
void look_up(const std::vector<float>& table, std::string_view bytes, std::vector<double>& out) {
  decode_each<Stored>(bytes, out, [&](Stored bits) { return table[bits]; });
}

void decode(DType dtype, std::string_view bytes, std::vector<double>& out) {
  using std::uint16_t;
  using std::uint8_t;
  switch (dtype) {
    case DType::kBool: return decode_each<uint8_t>(bytes, out, [](uint8_t byte) { return byte != 0; });
    case DType::kUint8:
    case DType::kQuint8:
    case DType::kQuint4x2:
    case DType::kQuint2x4: return decode_as<uint8_t>(bytes, out);
    case DType::kUint16:
    case DType::kBits16: return decode_as<uint16_t>(bytes, out);
    case DType::kUint32: return decode_as<std::uint32_t>(bytes, out);
    case DType::kUint64: return decode_as<std::uint64_t>(bytes, out);
    case DType::kInt8:
    case DType::kQint8: return decode_as<std::int8_t>(bytes, out);
    case DType::kInt16: return decode_as<std::int16_t>(bytes, out);
    case DType::kInt32:
    case DType::kQint32: return decode_as<std::int32_t>(bytes, out);
    case DType::kInt64: return decode_as<std::int64_t>(bytes, out);
    case DType::kFloat32:
    case DType::kComplex64: return decode_as<float>(bytes, out);
    case DType::kFloat64:
    case DType::kComplex128: return decode_as<double>(bytes, out);
    case DType::kFloat16:
    case DType::kComplex32: return look_up<uint16_t>(small_float_table<5, 10, Specials::kIeee>(), bytes, out);
    case DType::kBfloat16: return look_up<uint16_t>(small_float_table<8, 7, Specials::kIeee>(), bytes, out);
    case DType::kFloat8E5m2: return look_up<uint8_t>(small_float_table<5, 2, Specials::kIeee>(), bytes, out);
    case DType::kFloat8E4m3fn:
      return look_up<uint8_t>(small_float_table<4, 3, Specials::kFinite>(), bytes, out);
    case DType::kFloat8E5m2fnuz:
      return look_up<uint8_t>(small_float_table<5, 2, Specials::kFiniteNoNegativeZero>(), bytes, out);
    case DType::kFloat8E4m3fnuz:
      return look_up<uint8_t>(small_float_table<4, 3, Specials::kFiniteNoNegativeZero>(), bytes, out);
    case DType::kUnknown: fail("a tensor has an unknown dtype");
  }
}

}  // namespace

std::uint64_t element_count(const Sizes& sizes) {
  if (sizes.size() > limits::kTensorRank)
    fail("a tensor has over {} dimensions, the limit", limits::kTensorRank);
  std::uint64_t product = 1;
  for (const std::int64_t size : sizes) {
    if (size < 0 || static_cast<std::uint64_t>(size) > kMostElements / product)
      fail("a tensor has impossible sizes");
    product *= std::max<std::uint64_t>(static_cast<std::uint64_t>(size), 1);
  }
  return std::ranges::count(sizes, 0) > 0 ? 0 : product;
}

Sizes contiguous_strides(const Sizes& sizes) {
  element_count(sizes);
  Sizes strides(sizes.size(), 1);
  for (std::size_t i = sizes.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * sizes[i - 1];
  return strides;
}

bool is_dense(const TensorLayout& layout) {
  if (layout.strides.size() != layout.sizes.size()) return false;
  if (element_count(layout.sizes) == 0) return true;
  std::vector<std::pair<std::int64_t, std::int64_t>> dimensions;
  for (std::size_t i = 0; i < layout.sizes.size(); ++i) {
    if (layout.sizes[i] > 1) dimensions.emplace_back(layout.strides[i], layout.sizes[i]);
  }
  std::ranges::sort(dimensions);
  std::int64_t expected = 1;
  for (const auto& [stride, size] : dimensions) {
    if (stride != expected) return false;
    expected *= size;
  }
  return true;
}

Tensor::Tensor(TensorLayout layout, const Bytes& storage)
    : layout_(std::move(layout)), count_(element_count(layout_.sizes)) {
  if (layout_.strides.size() != layout_.sizes.size()) fail("a tensor's strides do not go with its sizes");
  if (count_ == 0) return;
  const std::uint64_t stored = storage.size() / info(layout_.dtype).bytes;
  std::uint64_t last = 0;
  for (std::size_t i = 0; i < layout_.sizes.size(); ++i) {
    if (layout_.sizes[i] == 1) layout_.strides[i] = 0;
    const auto stride = static_cast<std::uint64_t>(layout_.strides[i]);
    const auto steps = static_cast<std::uint64_t>(layout_.sizes[i] - 1);
    last += steps > 0 && stride > stored / steps ? stored : stride * steps;
  }
  if (last >= stored) fail("a tensor reaches past the end of its data");
  if (count_ > stored + limits::kBroadcastElements) {
    fail("a tensor repeats its data beyond the limit of {} elements", limits::kBroadcastElements);
  }
  storage_ = storage.slice(0, (last + 1) * info(layout_.dtype).bytes);
}

Tensor Tensor::in_memory_order() const {
  if (!is_dense(layout_)) return *this;
  return {{layout_.dtype, {static_cast<std::int64_t>(count_)}, {1}}, storage_};
}

ElementReader::ElementReader(const Tensor& tensor)
    : tensor_(tensor), contiguous_(true), index_(tensor.layout().sizes.size()) {
  const TensorLayout& layout = tensor.layout();
  const Sizes plain = contiguous_strides(layout.sizes);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (layout.sizes[i] > 1 && layout.strides[i] != plain[i]) contiguous_ = false;
  }
}

std::string_view ElementReader::next_bytes() {
  constexpr std::uint64_t kPiece = 2048;
  const TensorLayout& layout = tensor_.layout();
  const std::size_t width = info(layout.dtype).bytes;
  const std::uint64_t count = std::min(kPiece, tensor_.count() - done_);
  const std::string_view storage = tensor_.storage().view();
  done_ += count;
  if (contiguous_) return storage.substr((done_ - count) * width, count * width);
  gathered_.clear();
  for (std::uint64_t i = 0; i < count; ++i) {
    gathered_ += storage.substr(static_cast<std::size_t>(offset_) * width, width);
    for (std::size_t dimension = index_.size(); dimension-- > 0;) {
      offset_ += layout.strides[dimension];
      if (++index_[dimension] < layout.sizes[dimension]) break;
      offset_ -= layout.strides[dimension] * index_[dimension];
      index_[dimension] = 0;
    }
  }
  return gathered_;
}

std::span<double> ElementReader::next() {
  decode(tensor_.layout().dtype, next_bytes(), decoded_);
  return decoded_;
}

}  // namespace etinspect
