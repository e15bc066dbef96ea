#include "advice/remedies/remedy.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "base/text.h"

namespace etinspect::advice {
namespace {

constexpr auto kRemedies = std::to_array<Remedy>({
    {RemedyId::kEval, "eval", "Call model.eval() before the export.", R"(
exported = torch.export.export(model.eval(), inputs))"},

    {RemedyId::kFoldConstants, "fold-constants",
     "Compute them once, at export, with constant_prop_pass; the file grows by what it folds. Run it before "
     "quantizing: afterwards it turns the weights back into floats, and the file grows fourfold.",
     R"(
from executorch.exir.passes.constant_prop_pass import constant_prop_pass
rules = torch.export.default_decompositions()  # Attention goes first, so that its masks are folded too.
table = {op: rule for op, rule in rules.items() if "scaled_dot_product" in op.name()}
exported = constant_prop_pass(exported.run_decompositions(table)))"},

    {RemedyId::kCustomAttention,
     "custom-sdpa",
     "Use the custom SDPA operator, which reads the filled part of the cache in place. With export_llm, set "
     "model.use_sdpa_with_kv_cache=True. In your own attention's forward, use these lines, with all tensors "
     "as [1, tokens, heads, size]; the runner must link the LLM custom ops. Keep them out of "
     "cross-attention: without a mask the operator ignores the keys past the last query's position, and "
     "gives no error.",
     R"(
from executorch.extension.llm.custom_ops import custom_ops  # At the top of the file
at = position[0].item()
torch._check(at >= 0)
torch.ops.llama.update_cache(k, self.keys, at)
torch.ops.llama.update_cache(v, self.values, at)
out = torch.ops.llama.custom_sdpa(q, self.keys, self.values, at, None, 0.0, True))",
     {0, 5}},

    {RemedyId::kLowerToXnnpack, "lower-to-xnnpack",
     "Lower it to a backend. For a CPU, use XnnpackPartitioner.",
     R"(
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
# In place of your lowering, after every other change to `exported`:
lowered = to_edge_transform_and_lower(
    exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True
))"},

    {RemedyId::kFloat32, "float32", "Export it in float32, and lower that to XNNPACK.", R"(
inputs = tuple(x.float() if x.is_floating_point() else x for x in inputs)
exported = torch.export.export(model.float(), inputs))"},

    {RemedyId::kEnableBf16,
     "enable-bf16",
     "Pass enable_bf16=True to the partitioner. Exporting in float32 is as fast, but doubles the file.",
     R"(
# In place of your lowering, after every other change to `exported`:
lowered = to_edge_transform_and_lower(
    exported, partitioner=[XnnpackPartitioner(enable_bf16=True)], generate_etrecord=True
))",
     {1, 5}},

    {RemedyId::kPlainSoftmax, "plain-softmax",
     "Decompose attention with a plain softmax. A row whose keys are all masked with -inf then gives NaNs in "
     "place of zeros. With a causal or padding mask that leaves each row a key, the results are the same.",
     R"(
from executorch.backends.xnnpack.utils.configs import get_transform_passes
rules = torch.export.default_decompositions()
table = {op: rule for op, rule in rules.items() if "scaled_dot_product" in op.name()}
table[torch.ops.aten._safe_softmax.default] = lambda x, dim, dtype=None: x.softmax(dim, dtype)
table[torch.ops.aten.mul.Scalar] = torch.mul
exported = exported.run_decompositions(table)
# In place of your lowering, after every other change to `exported`:
lowered = to_edge_transform_and_lower(
    exported, get_transform_passes(), partitioner=[XnnpackPartitioner()], generate_etrecord=True
))"},

    {RemedyId::kRemoveIdleExpands,
     "remove-idle-expands",
     "Lower with the passes of get_transform_passes(), which remove them.",
     R"(
from executorch.backends.xnnpack.utils.configs import get_transform_passes
# In place of your lowering, after every other change to `exported`:
lowered = to_edge_transform_and_lower(
    exported, get_transform_passes(), partitioner=[XnnpackPartitioner()], generate_etrecord=True
))",
     {1, 4}},

    {RemedyId::kGroupQueries, "group-queries",
     "In the attention's forward, group the queries that share a key head, and leave k and v as they are. A "
     "mask must be repeated along the queries to match.",
     R"(
grouped = q.reshape(q.shape[0], k.shape[1], -1, q.shape[-1])  # q is [batch, heads, tokens, size]
out = (torch.softmax(grouped @ k.mT * q.shape[-1] ** -0.5, -1) @ v).reshape(q.shape))"},

    {RemedyId::kScalarsAsTensors, "scalars-as-tensors", "Multiply by a tensor of one element.", R"(
rules = torch.export.default_decompositions()
table = {op: rule for op, rule in rules.items() if "scaled_dot_product" in op.name()}
exported = exported.run_decompositions(table | {torch.ops.aten.mul.Scalar: torch.mul}))"},

    {RemedyId::kMeanKeepdim, "mean-keepdim",
     "Write x.mean((2, 3)) as x.mean((2, 3), keepdim=True).flatten(1), in the forward or like this.", R"(
def mean(x, dim, keepdim=False, dtype=None):
    if keepdim or x.dim() != 4 or sorted(d % 4 for d in dim or ()) != [2, 3]:
        return NotImplemented
    return x.mean((2, 3), keepdim=True).view(x.shape[:2])
exported = exported.run_decompositions({torch.ops.aten.mean.dim: mean}))"},

    {RemedyId::kMeanOfLastAxis, "mean-of-last-axis",
     "Take the mean of a view with four dimensions. XNNPACK then transposes the data, so expect to gain half "
     "of this time or less.",
     R"(
def mean(x, dim, keepdim=False, dtype=None):
    if dim not in ([-1], [x.dim() - 1]):
        return NotImplemented
    means = x.reshape(1, -1, x.shape[-1], 1).mean((2, 3), keepdim=True)
    return means.view(*x.shape[:-1], *[1] * keepdim)
exported = exported.run_decompositions({torch.ops.aten.mean.dim: mean}))"},

    {RemedyId::kSoftmaxOfLastAxis, "softmax-of-last-axis",
     "Move the axis to the end, and flatten the others. Keep the reshape: without it, ExecuTorch 1.6's "
     "XNNPACK backend gives wrong results after a convolution, and no error.",
     R"(
def softmax(x, dim, dtype=None):
    if dim % x.dim() == x.dim() - 1:
        return NotImplemented
    y = x.transpose(dim, -1)
    return y.reshape(-1, y.shape[-1]).softmax(-1, dtype).view(y.shape).transpose(dim, -1).contiguous()
exported = exported.run_decompositions({torch.ops.aten.softmax.int: softmax}))"},

    {RemedyId::kPowerAsProducts, "power-as-products", "Write the power as products.", R"(
def power(x, n):
    return x * x if n == 2 else x * x * x if n == 3 else (x * x) * (x * x) if n == 4 else NotImplemented
exported = exported.run_decompositions({torch.ops.aten.pow.Tensor_Scalar: power}))"},

    {RemedyId::kPadBeforePooling, "pad-before-pooling", "Pad with zeros first, and pool without padding.", R"(
def pool(x, size, stride=(), pad=(0,), ceil_mode=False, count_include_pad=True, divisor=None):
    if not any(pad) or ceil_mode or not count_include_pad or divisor:
        return NotImplemented
    padded = torch.nn.functional.pad(x, (pad[-1], pad[-1], pad[0], pad[0]))
    return torch.nn.functional.avg_pool2d(padded, size, stride or size)
exported = exported.run_decompositions({torch.ops.aten.avg_pool2d.default: pool}))"},

    {RemedyId::kFixedPooling, "fixed-pooling", "The sizes divide, so use avg_pool2d with a fixed window.", R"(
def pool(x, size):
    (height, rest), (width, other) = divmod(x.shape[-2], size[0]), divmod(x.shape[-1], size[1])
    if rest or other or size == [1, 1]:
        return NotImplemented
    return x.clone() if height * width == 1 else torch.nn.functional.avg_pool2d(x, (height, width))
exported = exported.run_decompositions({torch.ops.aten.adaptive_avg_pool2d.default: pool}))"},

    {RemedyId::kInstanceNormFromMeans, "instance-norm-from-means",
     "Write instance norm with means, which XNNPACK takes. Expect to gain about half of this time.", R"(
def instance_norm(x, weight, bias, mean, var, own_statistics, momentum, eps, cudnn):
    if x.dim() != 4 or not own_statistics:
        return NotImplemented
    y = x - x.mean((2, 3), keepdim=True)
    y = y * torch.rsqrt((y * y).mean((2, 3), keepdim=True) + eps)
    return y if weight is None else y * weight.view(-1, 1, 1) + bias.view(-1, 1, 1)
exported = exported.run_decompositions({torch.ops.aten.instance_norm.default: instance_norm}))"},

    {RemedyId::kSoftplusFromExp,
     "softplus-from-exp",
     "Write it with exp and log, which XNNPACK takes. Results under 1e-7 become 0.",
     R"(
def softplus(x, beta=1, threshold=20):
    return torch.relu(x) + torch.log(torch.exp(x.abs() * -beta) + 1) / beta
aten = torch.ops.aten
table = {aten.softplus.default: softplus, aten.mish.default: lambda x: x * torch.tanh(softplus(x))}
exported = exported.run_decompositions(table))",
     {0, 7}},

    {RemedyId::kConv3dAsPlanes, "conv3d-as-planes",
     "Write it as a sum of 2-D convolutions, one for each plane of the filter. These lines do that for a "
     "batch of one, and go before quantizing.",
     R"(
from executorch.exir.passes.constant_prop_pass import constant_prop_pass
F = torch.nn.functional
def conv3d(x, w, bias=None, stride=(1, 1, 1), pad=(0, 0, 0), dilation=(1, 1, 1), groups=1):
    if len(x) != 1 or dilation[0] != 1:
        return NotImplemented
    frames = F.pad(x, (0, 0, 0, 0, pad[0], pad[0])).flatten(0, 1).transpose(0, 1)
    count, rest = len(frames) - w.shape[2] + 1, (stride[1:], pad[1:], dilation[1:], groups)
    parts = [F.conv2d(frames[i : i + count : stride[0]], w[:, :, i].clone(), None if i else bias, *rest)
             for i in range(w.shape[2])]
    return sum(parts[1:], parts[0]).transpose(0, 1)[None].contiguous()
exported = constant_prop_pass(exported.run_decompositions({torch.ops.aten.conv3d.default: conv3d})))"},

    {RemedyId::kDepthwiseBands, "depthwise-bands",
     "Write each as a sum of depthwise convolutions of at most 25 taps, such as a 7×7 as bands of 3, 3 and 1 "
     "rows. That needs no retraining. These lines go before quantizing.",
     R"(
from executorch.exir.passes.constant_prop_pass import constant_prop_pass
F = torch.nn.functional
def conv2d(x, w, bias=None, stride=(1, 1), pad=(0, 0), dilation=(1, 1), groups=1):
    rows = 25 // w.shape[3]
    if w.shape[1] != 1 or groups == 1 or not 0 < rows < w.shape[2] or dilation[0] != 1:
        return NotImplemented
    x, parts = F.pad(x, (0, 0, pad[0], pad[0])), []
    for top in range(0, w.shape[2], rows):
        band = w[:, :, top : top + rows].clone()
        part = x[:, :, top : x.shape[2] - w.shape[2] + top + band.shape[2]]
        parts.append(F.conv2d(part, band, None if top else bias, stride, (0, pad[1]), dilation, groups))
    return sum(parts[1:], parts[0])
exported = constant_prop_pass(exported.run_decompositions({torch.ops.aten.conv2d.default: conv2d})))"},

    {RemedyId::kChannelsLast, "channels-last",
     "Export with images whose channels come last. The application must then pass them in that order, and "
     "gets images back in it; this pays if its pixels are interleaved already.",
     R"(
inputs = tuple(x.to(memory_format=torch.channels_last) if x.dim() == 4 else x for x in inputs)
exported = torch.export.export(model, inputs))"},

    {RemedyId::kConv1dAsConv2d, "conv1d-as-conv2d",
     "Use Conv2d with a height of one, on inputs of [batch, channels, 1, length] with the channels last. The "
     "layers between the convolutions must take four dimensions too.",
     R"(
for parent in list(model.modules()):
    for name, old in parent.named_children():
        if type(old) is torch.nn.Conv1d:
            pad = old.padding if isinstance(old.padding, str) else (0, *old.padding)
            new = torch.nn.Conv2d(old.in_channels, old.out_channels, (1, *old.kernel_size), (1, *old.stride),
                                  pad, (1, *old.dilation), old.groups, padding_mode=old.padding_mode)
            new.weight.data, new.bias = old.weight.data[:, :, None].clone(), old.bias
            setattr(parent, name, new)
inputs = (inputs[0][:, :, None].to(memory_format=torch.channels_last), *inputs[1:])
exported = torch.export.export(model, inputs))"},

    {RemedyId::kIntegerEnds, "integer-ends",
     "Let the model take and return int8, with the QuantizeInputs and QuantizeOutputs passes. This pays if "
     "the application has integers already; otherwise it moves the work there.",
     R"(
from executorch.exir import to_edge
from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs
# In place of your lowering, after every other change to `exported`:
edge = to_edge(exported, generate_etrecord=True)
lowered = edge.transform([QuantizeInputs(edge, [0]), QuantizeOutputs(edge, [0])]).to_backend(XnnpackPartitioner()))"},

    {RemedyId::kMergePartitions, "merge-partitions",
     "Lower with one partitioner, and without per_op_mode=True, so that neighbouring partitions merge.", R"(
# In place of your lowering, after every other change to `exported`:
lowered = to_edge_transform_and_lower(
    exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True
))"},

    {RemedyId::kDynamicInt8, "dynamic-int8",
     "Quantize the linear layers to dynamic int8, which needs no calibration data. The results move, so "
     "check them with `inspect compare`.",
     R"(
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
config = xq.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
quantizer = xq.XNNPACKQuantizer().set_operator_type(torch.ops.aten.linear.default, config)
observed = prepare_pt2e(exported.module(), quantizer)
observed(*inputs)
exported = torch.export.export(convert_pt2e(observed), inputs))"},

    {RemedyId::kDynamicInt8OfProducts, "dynamic-int8-of-products",
     "Rewrite the products as linear layers, since the quantizer passes over addmm and mm, and quantize "
     "those to dynamic int8. That needs no calibration data. The results move, so check them with `inspect "
     "compare`.",
     R"(
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq
from executorch.exir.passes.constant_prop_pass import constant_prop_pass
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
aten, module = torch.ops.aten, constant_prop_pass(exported).module()
for node in module.graph.nodes:
    if node.target in (aten.addmm.default, aten.mm.default, aten.matmul.default) and not node.kwargs:
        *bias, x, w = node.args
        if w.op == "get_attr" and w.meta["val"].dim() == 2:
            with module.graph.inserting_before(node):
                flipped = module.graph.call_function(aten.t_copy.default, (w,))
            node.target, node.args = aten.linear.default, (x, flipped, *bias)
module.recompile()
exported = constant_prop_pass(torch.export.export(module, inputs))
config = xq.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
observed = prepare_pt2e(exported.module(), xq.XNNPACKQuantizer().set_operator_type(aten.linear.default, config))
observed(*inputs)
exported = torch.export.export(convert_pt2e(observed), inputs))"},

    {RemedyId::kStaticInt8, "static-int8",
     "Quantizing to static int8 is worth a try. It needs some real inputs as `samples`, and can lose "
     "accuracy, so check the results with `inspect compare`.",
     R"(
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
quantizer = xq.XNNPACKQuantizer().set_global(xq.get_symmetric_quantization_config(is_per_channel=True))
observed = prepare_pt2e(exported.module(), quantizer)
for sample in samples:
    observed(*sample)
exported = torch.export.export(convert_pt2e(observed), inputs))"},

    {RemedyId::kQuantizeEmbedding, "quantize-embedding",
     "Quantize the table to int8, before any other change to `exported`. That saves space and not time: a "
     "lookup gets slower. With export_llm, set quantization.embedding_quantize to \"8,0\". The runner must "
     "link the quantized kernels. The results move, so check them with `inspect compare`.",
     R"(
import executorch.runtime  # First, or XNNPACK runs several times slower in this process.
import executorch.kernels.quantized
from executorch.examples.models.llama.source_transformation.quantize import EmbeddingQuantHandler
model = EmbeddingQuantHandler(model, bitwidth=8).quantized_model()
exported = torch.export.export(model, inputs))"},

    {RemedyId::kTryLowerForChip, "try-lower-for-chip",
     "Try quantizing it, and lowering it for the chip's NPU or kernel library, such as Ethos-U or Cortex-M."},
    {RemedyId::kTryLower, "try-lower", "Try lowering it to a backend that takes this operator."},
    {RemedyId::kTryUpgrade, "try-upgrade", "Try exporting and running it with that release or a later one."},
    {RemedyId::kTryPlainSoftmax, "try-plain-softmax",
     "Try a plain softmax, if no row is all masked: attn_implementation=\"eager\" in Transformers, or "
     "run_decompositions with aten._safe_softmax mapped to softmax."},
    {RemedyId::kTryBatchedProduct, "try-batched-product",
     "Try writing a @ b in the forward as a batch of one, with torch.bmm, which XNNPACK takes. Compare the "
     "two with `inspect diff`: where the runner's own mm uses a fast BLAS, this is slower.",
     R"(
out = torch.bmm(a.reshape(1, *a.shape), b.reshape(1, *b.shape)).view(a.shape[0], -1))"},
    {RemedyId::kTryOptimizedKernels, "try-optimized-kernels",
     "Try the optimized CPU kernel, if your app lacks it: build with "
     "-DEXECUTORCH_BUILD_KERNELS_OPTIMIZED=ON, and link optimized_native_cpu_ops_lib. `inspect record` uses "
     "it already, so in its recordings this is the cost that remains."},
    {RemedyId::kTryOtherOperators, "try-other-operators",
     "Try writing it with operators that the backend takes, and check with `inspect diff` that this pays."},
    {RemedyId::kTryBroadcasting, "try-broadcasting",
     "Try leaving the expand out: elementwise operators broadcast by themselves."},
    {RemedyId::kTrySlices, "try-slices",
     "Try slices with a step of 1 and static sizes, which XNNPACK takes. They copy too, so the gain is in "
     "fewer partitions."},
    {RemedyId::kTryViews, "try-views", "Try view, with static sizes."},
    {RemedyId::kTryBilinear, "try-bilinear",
     "Try bilinear resizing to a static size, which XNNPACK takes. It changes the results, so the model may "
     "need fine-tuning."},
    {RemedyId::kTryZeroPadding, "try-zero-padding",
     "Try padding with zeros, which XNNPACK takes. It changes the results at the borders."},
    {RemedyId::kTryXnnpackLog, "try-xnnpack-log",
     "Try asking the partitioner why it left this out: export after "
     "logging.getLogger(\"executorch.backends.xnnpack.partition\").setLevel(logging.DEBUG)."},
    {RemedyId::kTryVulkanLog, "try-vulkan-log",
     "Try what the `[Vulkan Partitioner] Due to` lines of the export's log suggest, or XnnpackPartitioner() "
     "second in the list of partitioners."},
    {RemedyId::kTryQnnLog, "try-qnn-log",
     "Try what the export's log says about this operator, or XnnpackPartitioner() second in the list of "
     "partitioners."},
    {RemedyId::kTryPartitionerLog, "try-partitioner-log",
     "Try asking the partitioner why it left this out: export after "
     "logging.basicConfig(level=logging.DEBUG)."},
    {RemedyId::kTryUsualShapes, "try-usual-shapes",
     "Try the shapes of the faster layers, which `inspect --by work` lists. Backends tend to be slow on few "
     "or odd numbers of channels, on groups and on unusual filters."},
    {RemedyId::kTryOneLayout, "try-one-layout",
     "Try keeping permutes, reshapes and undelegated operators from between these layers, so that tensors "
     "stay in one layout."},
    {RemedyId::kTryFewerGpuTransfers, "try-fewer-gpu-transfers",
     "Try passing fewer and smaller tensors, and keeping the model in one partition. Each tensor that enters "
     "or leaves the GPU is repacked."},
    {RemedyId::kTryFloatCache, "try-float-cache",
     "Try a float cache: with export_llm, model.quantize_kv_cache=False. A quantized cache saves memory, and "
     "costs time."},
    {RemedyId::kTryFloat32, "try-float32", "Try a float32 export, and compare the two with `inspect diff`."},
    {RemedyId::kTryFewerConversions, "try-fewer-conversions",
     "Try quantizing the operators between the quantized layers, or leaving small layers in float."},
    {RemedyId::kTryFewerSplits, "try-fewer-splits",
     "Try writing the operators that split it with ones that the backend takes, or moving them to the "
     "method's start or end. `inspect graph` lists them."},
    {RemedyId::kTryNeuralEngine, "try-neural-engine",
     "Try compute_precision=ct.precision.FLOAT16 and compute_unit=ct.ComputeUnit.ALL in "
     "generate_compile_specs, since the Neural Engine computes in float16. If they are set, try fixed "
     "shapes, or other operators for these layers."},
    {RemedyId::kTryAcceleratorOperators, "try-accelerator-operators",
     "Try writing these layers with operators, types and shapes that the accelerator takes."},
    {RemedyId::kTryWarmUp, "try-warm-up",
     "Try running it once on any input after loading, before the user waits for it, and keep it loaded."},
    {RemedyId::kTryShorterContext, "try-shorter-context",
     "Try shorter prompts and histories, and judge the speed at the context that users reach."},
    {RemedyId::kTryOneBackend, "try-one-backend",
     "Try giving the layers that use one weight to the same backend. `inspect size` names the copies."},
});

static_assert(kRemedies.size() == static_cast<std::size_t>(RemedyId::kTryOneBackend) + 1);

}  // namespace

std::string Release::text() const { return fmt::format("{}.{}", series, number); }

std::optional<Release> parse_release(std::string_view version) {
  const std::vector<std::string_view> parts = split(version, '.');
  if (parts.size() < 2) return std::nullopt;
  const std::optional<int> series = parse_number<int>(parts[0]);
  const std::optional<int> number = parse_number<int>(parts[1]);
  return series && number ? std::optional(Release{*series, *number}) : std::nullopt;
}

const Remedy& remedy_of(RemedyId id) { return kRemedies.at(static_cast<std::size_t>(id)); }

std::span<const Remedy> all_remedies() { return kRemedies; }

std::string action_for(const Remedy& remedy, const std::optional<Release>& recorded) {
  // An unknown release is taken to be no older than this.
  constexpr Release kAssumed{1, 0};
  if (recorded.value_or(kAssumed) >= remedy.since) return std::string(remedy.action);
  return fmt::format(
      "{} This needs ExecuTorch {} or later{}.", remedy.action, remedy.since.text(),
      recorded ? fmt::format(", and the recording ran on {}, so upgrade first", recorded->text()) : "");
}

}  // namespace etinspect::advice
