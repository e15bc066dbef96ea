#include "backends/xnnpack/kernel_types.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect::xnnpack {
namespace {

constexpr auto kKernelTypes = std::to_array<KernelType>({
    {"convolution deconvolution fullyconnected dynamicfullyconnected batchmatrixmultiply",
     "Conv2d DepthwiseConv2d ConvTranspose2d FullyConnected BatchMatrixMultiply",
     "convolution linear addmm mm bmm", Role::kMatrix},
    {"transpose", "StaticTranspose", "permute_copy transpose_copy t_copy _to_copy _to_dim_order_copy",
     Role::kTranspose},
    {"staticreshape", "StaticReshape", "view_copy unsqueeze_copy squeeze_copy", Role::kReshape},
    {"copy concatenate", "Copy Concatenate2 Concatenate3 Concatenate4 Concatenate5",
     "cat clone _clone_dim_order", Role::kCopy},
    {"constantpad", "StaticConstantPad", "constant_pad_nd", Role::kPad},
    {"clamp", "Clamp", "relu hardtanh clamp", Role::kClamp},
    {"convert", "Convert", "", Role::kConvert},
    {"add", "Add", "add", Role::kBinary},
    {"subtract", "Subtract", "sub", Role::kBinary},
    {"multiply", "Multiply", "mul", Role::kBinary},
    {"divide", "Div", "div", Role::kBinary},
    {"minimum", "Minimum", "minimum", Role::kBinary},
    {"maximum", "Maximum", "maximum", Role::kBinary},
    {"prelu", "PReLU", "prelu", Role::kBinary},
    {"maxpooling argmaxpooling", "MaxPooling2d ArgMaxPooling2d", "max_pool2d max_pool2d_with_indices"},
    {"averagepooling", "AvgPooling2d", "avg_pool2d"},
    {"mean meansquared globalaveragepooling", "GlobalAvgPooling2d", "mean"},
    {"sum", "", "sum"},
    {"softmax", "Softmax", "_softmax softmax"},
    {"slice", "StaticSlice", "slice_copy"},
    {"resizebilinear", "StaticResizeBilinear2D", "upsample_bilinear2d"},
    {"abs", "Abs", "abs", Role::kUnary},
    {"ceiling", "Ceiling", "ceil", Role::kUnary},
    {"cosine", "Cos", "cos", Role::kUnary},
    {"elu", "ELU", "elu", Role::kUnary},
    {"exp", "Exp", "exp", Role::kUnary},
    {"floor", "Floor", "floor", Role::kUnary},
    {"gelu approxgelu", "Gelu ApproxGelu", "gelu", Role::kUnary},
    {"hardswish", "Hardswish", "hardswish", Role::kUnary},
    {"leakyrelu", "LeakyReLU", "leaky_relu", Role::kUnary},
    {"log", "Log", "log", Role::kUnary},
    {"negate", "Negate", "neg", Role::kUnary},
    {"reciprocalsquareroot", "ReciprocalSquareRoot", "rsqrt", Role::kUnary},
    {"sigmoid", "Sigmoid", "sigmoid", Role::kUnary},
    {"sine", "Sin", "sin", Role::kUnary},
    {"square", "Square", "pow", Role::kUnary},
    {"squareroot", "SquareRoot", "sqrt", Role::kUnary},
    {"tanh", "Tanh", "tanh", Role::kUnary},
});

const KernelType& find_type(std::string_view KernelType::*column, std::string_view word) {
  static constexpr KernelType kUnlisted{.role = Role::kUnknown};
  const auto* found =
      std::ranges::find_if(kKernelTypes, [&](const KernelType& type) { return lists(type.*column, word); });
  return found == kKernelTypes.end() ? kUnlisted : *found;
}

}  // namespace

const KernelType& type_of(const Node& node) {
  return find_type(&KernelType::ops,
                   family_of(node.op) == Family::kBatchNorm ? "convolution" : base_op(node.op));
}

const KernelType& type_of(const XnnNode& node) { return find_type(&KernelType::blob_nodes, node.type); }

Kernel::Kernel(std::string_view event_name)
    : name(lower(before(before(event_name, " #"), " ("))), is_quantized(contains(event_name, ", Q")) {
  std::erase(name, ' ');
  type = &find_type(&KernelType::kernels, name);
  // Arm's packed forms are "PF32" and "PF16". A kernel that names two floating types tells nothing.
  const std::string_view types = before(after_last(event_name, " ("), ")");
  if (contains(types, "F32") && !contains(types, "F16")) float_type = DType::kFloat32;
  if (contains(types, "F16") && !contains(types, "F32") && !contains(types, "BF16"))
    float_type = DType::kFloat16;
}

std::vector<Kernel> kernels_of(BackendEvents events) {
  return mapped(events, [](const BackendEvent& event) { return Kernel(event.name); });
}

}  // namespace etinspect::xnnpack
