// A blob is a packed header, a flatbuffer and, up to release 0.5, the weights:
//
//   4: "XH00"   10: u32 offset, 14: u32 size of the graph   18: u32 offset, 22: u64 size of the weights
//
// Before 0.4 it could be the flatbuffer alone. Since 0.6 weights are named data, keyed by their SHA-256.
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "load/checked_tables.h"
#include "load/pte/blobs.h"
#include "xnnpack_generated.h"

namespace etinspect {
namespace {

namespace xnn = wire::xnn;

constexpr std::uint32_t kNoId = 0xFFFF'FFFF;
constexpr std::uint32_t kNoHandle = 0xFFFF;

/// Which fields of a node's table hold the ids of its input and output values. Bit n stands for field n.
struct NodeForm {
  std::uint32_t inputs = 0;
  std::uint32_t outputs = 0;
  /// How many of its first fields are settings that give the result's shape.
  std::uint32_t settings = 0;
  /// Set if its second field is a list of such settings instead.
  bool lists_settings = false;
};

constexpr std::uint32_t at(auto... positions) { return ((1U << positions) | ...); }

constexpr NodeForm kUnary{at(0), at(1)};
constexpr NodeForm kBinary{at(0, 1), at(2)};
constexpr NodeForm kConvolving{at(15, 16, 17), at(18), 15};
constexpr NodeForm kPooling{at(10), at(11), 10};
constexpr NodeForm kRearranging{at(2), at(3), 0, true};
// One input and one output, after so many parameters.
constexpr NodeForm kAfterOne{at(1), at(2)};
constexpr NodeForm kAfterTwo{at(2), at(3)};
constexpr NodeForm kAfterThree{at(3), at(4)};

struct NodeType {
  std::string_view name;
  NodeForm form;
};

/// Indexed by the node's tag in the schema's union. New releases only append to it.
constexpr auto kNodeTypes = std::to_array<NodeType>({
    {"", {}},                                                   // Stands for newer ones too.
    {"Add", kBinary},                                           // 1
    {"FullyConnected", {at(0, 1, 2), at(3)}},                   // 2
    {"Softmax", kUnary},                                        // 3
    {"Sigmoid", kUnary},                                        // 4
    {"StaticTranspose", kRearranging},                          // 5
    {"Clamp", kUnary},                                          // 6
    {"Conv2d", kConvolving},                                    // 7
    {"Div", kBinary},                                           // 8
    {"StaticResizeBilinear2D", kAfterTwo},                      // 9
    {"StaticConstantPad", kAfterThree},                         // 10
    {"AvgPooling2d", kPooling},                                 // 11
    {"Minimum", kBinary},                                       // 12
    {"DepthwiseConv2d", kConvolving},                           // 13
    {"MaxPooling2d", kPooling},                                 // 14
    {"Multiply", kBinary},                                      // 15
    {"Subtract", kBinary},                                      // 16
    {"Floor", kUnary},                                          // 17
    {"Convert", kUnary},                                        // 18
    {"GlobalAvgPooling2d", kUnary},                             // 19
    {"StaticReshape", kRearranging},                            // 20
    {"ArgMaxPooling2d", {at(6), at(7, 8)}},                     // 21
    {"SquareRoot", kUnary},                                     // 22
    {"Ceiling", kUnary},                                        // 23
    {"Hardswish", kUnary},                                      // 24
    {"LeakyReLU", kAfterOne},                                   // 25
    {"Maximum", kBinary},                                       // 26
    {"Negate", kUnary},                                         // 27
    {"Square", kUnary},                                         // 28
    {"ELU", kAfterOne},                                         // 29
    {"Abs", kUnary},                                            // 30
    {"PReLU", kBinary},                                         // 31
    {"Concatenate2", {at(1, 2), at(5), 1}},                     // 32
    {"Concatenate3", {at(1, 2, 3), at(5), 1}},                  // 33
    {"Concatenate4", {at(1, 2, 3, 4), at(5), 1}},               // 34
    {"StaticSlice", kAfterThree},                               // 35
    {"ScaledDotProductAttention", {at(0, 1, 2, 3, 4), at(5)}},  // 36
    {"BatchMatrixMultiply", kBinary},                           // 37
    {"Concatenate5", {at(1, 2, 3, 4, 7), at(5), 1}},            // 38
    {"ConvTranspose2d", kConvolving},                           // 39
    {"ReciprocalSquareRoot", kUnary},                           // 40
    {"Log", kUnary},                                            // 41
    {"Gelu", kUnary},                                           // 42
    {"Tanh", kUnary},                                           // 43
    {"Exp", kUnary},                                            // 44
    {"Sin", kUnary},                                            // 45
    {"Copy", kUnary},                                           // 46
    {"Cos", kUnary},                                            // 47
    {"ApproxGelu", kUnary},                                     // 48
});

struct Datatype {
  std::string_view name;
  std::uint64_t bits;
  /// PyTorch's nearest name, so that sizes by dtype add up with the program's own constants.
  std::string_view stored_as;
};

/// Indexed by the datatype's code in the blob.
constexpr auto kDatatypes = std::to_array<Datatype>({
    {"unknown", 8, "unknown"},
    {"fp32", 32, "float32"},
    {"fp16", 16, "float16"},
    {"qint8", 8, "int8"},
    {"quint8", 8, "uint8"},
    {"qint32", 32, "int32"},
    {"qcint8", 8, "int8"},
    {"qcint32", 32, "int32"},
    {"qcint4", 4, "int4"},
    {"qdint8", 8, "int8"},
    {"qbint4", 4, "int4"},
    {"qpint8", 8, "int8"},
    {"int32", 32, "int32"},
    {"pfp32", 32, "float32"},
    {"bf16", 16, "bfloat16"},
});

template <typename Row, std::size_t kCount>
const Row& row_or_first(const std::array<Row, kCount>& table, int code) {
  return code >= 0 && std::cmp_less(code, kCount) ? table.at(static_cast<std::size_t>(code)) : table.front();
}

class XnnGraphReader {
 public:
  XnnGraphReader(std::string_view tables, std::string_view constants, WeightTable& weights)
      : root_(verified_root<xnn::Graph>(tables, "its graph")),
        verifier_(verifier_of(tables.substr(0, limits::kDumpBytes))),
        constants_(constants),
        weights_(weights),
        allowance_(tables.size()) {}

  void read_into(Delegate& delegate) {
    for (const xnn::Value* value : items_of(root_.values())) read_value(*value);
    for (const xnn::Node* node : items_of(root_.nodes())) graph_.nodes.push_back(read_node(*node));
    std::set<WeightId> used;
    for (const XnnValue& value : graph_.values) {
      if (value.weight) used.insert(*value.weight);
      if (value.scales) used.insert(*value.scales);
    }
    delegate.weights.emplace(used.begin(), used.end());
    delegate.xnnpack = std::move(graph_);
  }

 private:
  void read_value(const xnn::Value& saved) {
    if (saved.content_type() > xnn::Content::MAX) {
      has_newer_values_ = true;
      return;
    }
    const xnn::Quantized* quantized = saved.content_as_Quantized();
    const xnn::Tensor& tensor =
        required(quantized != nullptr ? quantized->tensor() : saved.content_as_Tensor(), "a value's tensor");
    const Datatype& datatype = row_or_first(kDatatypes, tensor.datatype());
    const auto& sizes = allowance_.list(tensor.sizes());
    XnnValue value{.datatype = datatype.name, .shape = Sizes(sizes.begin(), sizes.end())};
    value.bytes = tensor_bytes(value.shape, datatype.bits);
    value.is_input = (tensor.flags() & 1U) != 0;
    value.is_output = (tensor.flags() & 2U) != 0;
    if (value.is_input || value.is_output) value.argument = tensor.argument();
    if (tensor.constant() != 0) value.weight = constant(tensor.constant(), datatype.stored_as, value.shape);
    if (quantized != nullptr) value.scales = scales_of(*quantized);
    if (const xnn::OneScale* one = quantized != nullptr ? quantized->scales_as_OneScale() : nullptr)
      value.quantization = Quantization{one->scale(), static_cast<double>(one->zero_point())};
    positions_[tensor.id()] = static_cast<std::uint32_t>(graph_.values.size());
    graph_.values.push_back(std::move(value));
  }

  std::optional<WeightId> scales_of(const xnn::Quantized& quantized) {
    if (const xnn::ChannelScales* scales = quantized.scales_as_ChannelScales())
      return scales->constant() != 0 ? constant(scales->constant(), "float32")
                                     : in_graph(bytes_of(items_of(scales->scales())), "float32");
    const xnn::GroupScales* scales = quantized.scales_as_GroupScales();
    if (scales == nullptr) return std::nullopt;
    if (scales->constant() != 0) return constant(scales->constant(), "bfloat16");
    const std::string_view halves = bytes_of(items_of(scales->short_scales()));
    return halves.empty() ? in_graph(bytes_of(items_of(scales->scales())), "float32")
                          : in_graph(halves, "bfloat16");
  }

  WeightId in_graph(std::string_view data, std::string_view dtype, const Sizes& shape = {}) {
    return weights_.stored(
        {.kind = WeightKind::kDelegate, .bytes = data.size(), .dtype = dtype, .shape = shape}, data);
  }

  WeightId constant(std::uint32_t index, std::string_view dtype, const Sizes& shape = {}) {
    if (items_of(root_.constants()).size() == 0)
      return in_graph(bytes_of(items_of(item_at(root_.inline_constants(), index, "constant")->bytes())),
                      dtype, shape);
    const xnn::Constant& saved = *item_at(root_.constants(), index, "constant");
    Weight weight{.kind = WeightKind::kDelegate,
                  .bytes = saved.bytes(),
                  .key = std::string(allowance_.text(saved.key())),
                  .dtype = dtype,
                  .shape = shape};
    if (!weight.key.empty()) return weights_.named(std::move(weight));
    return weights_.stored(std::move(weight), part_of(constants_, saved.offset(), saved.bytes(), "a weight"));
  }

  XnnNode read_node(const xnn::Node& saved) {
    const NodeType& type = row_or_first(kNodeTypes, saved.type());
    XnnNode node{.type = type.name};
    if (saved.handle() != kNoHandle) node.handle = saved.handle();
    if (const xnn::Clamp* clamp = saved.clamp())
      node.has_clamp = std::isfinite(clamp->least()) || std::isfinite(clamp->most());
    if (type.name.empty()) return node;
    const xnn::Operands& operands = required(saved.operands(), "a node's list of operands");
    node.inputs = values_at(operands, type.form.inputs);
    node.outputs = values_at(operands, type.form.outputs);
    if (node.inputs.empty() || node.outputs.empty()) fail("damaged: a {} node lacks an operand", type.name);
    node.settings = settings_of(operands, type.form);
    return node;
  }

  /// Casts the generated table to its private base class, which can read a field by its position.
  static const flatbuffers::Table& by_position(const xnn::Operands& operands) {
    return *static_cast<const flatbuffers::Table*>(static_cast<const void*>(&operands));
  }

  Sizes settings_of(const xnn::Operands& operands, const NodeForm& form) {
    const flatbuffers::Table& table = by_position(operands);
    Sizes settings;
    for (flatbuffers::voffset_t field = 0; field < form.settings; ++field)
      settings.push_back(table.GetField<std::uint32_t>(flatbuffers::FieldIndexToOffset(field), 0));
    if (!form.lists_settings) return settings;
    // Verifies the list here. xnnpack.fbs declares every field as a number, so the verifier has not followed
    // this offset.
    using List = const flatbuffers::Vector<std::uint32_t>*;
    const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(1);
    if (!table.VerifyOffset(verifier_, field) || !verifier_.VerifyVector(table.GetPointer<List>(field)))
      fail("damaged: a node's list of sizes points outside the blob");
    const auto& listed = allowance_.list(table.GetPointer<List>(field));
    return {listed.begin(), listed.end()};
  }

  std::vector<std::uint32_t> values_at(const xnn::Operands& operands, std::uint32_t fields) {
    const flatbuffers::Table& table = by_position(operands);
    std::vector<std::uint32_t> values;
    for (; fields != 0; fields &= fields - 1) {
      const auto field = static_cast<flatbuffers::voffset_t>(std::countr_zero(fields));
      const auto id = table.GetField<std::uint32_t>(flatbuffers::FieldIndexToOffset(field), 0);
      if (id != kNoId) values.push_back(position_of(id));
    }
    return values;
  }

  std::uint32_t position_of(std::uint32_t id) {
    const auto [entry, is_new] = positions_.try_emplace(id, static_cast<std::uint32_t>(graph_.values.size()));
    if (is_new && !has_newer_values_) fail("damaged: a node names value {}, which the graph lacks", id);
    if (is_new) graph_.values.emplace_back();
    return entry->second;
  }

  const xnn::Graph& root_;
  flatbuffers::Verifier verifier_;
  std::string_view constants_;
  WeightTable& weights_;
  CopyAllowance allowance_;
  XnnGraph graph_;
  std::unordered_map<std::uint32_t, std::uint32_t> positions_;
  /// True if the graph has values of a kind that this reader does not know. Their ids cannot be read, so a
  /// node that names an unknown id is then not an error.
  bool has_newer_values_ = false;
};

}  // namespace

void read_xnnpack_blob(Delegate& delegate, WeightTable& weights) {
  const auto [tables, constants] = split_blob(delegate.blob.view(), "XH00");
  if (identifier_of(tables) == "XN01" || identifier_of(tables) == "XN00")
    XnnGraphReader(tables, constants, weights).read_into(delegate);
}

}  // namespace etinspect
