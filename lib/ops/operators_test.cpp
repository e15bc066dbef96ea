#include "ops/operators.h"

#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("an operator is known by its whole name, in each of its spellings", "[ops]") {
  for (const std::string_view op :
       {"aten.addmm.default", "aten.addmm.out", "addmm", "cortex_m.quantized_linear.out"})
    CHECK(family_of(op) == Family::kMatrix);
  for (const std::string_view op : {"aten.cummax.default", "aten.lgamma.default", "mine.convert.default", ""})
    CHECK(family_of(op) == Family::kUnknown);
  CHECK(family_of("aten.index_put_.default") == Family::kScatter);
  CHECK(family_of("torchao.dequantize_affine.default") == Family::kDequantize);
  CHECK(family_of("quantized_decomposed.choose_qparams.tensor") == Family::kChooseScale);
  CHECK(common_name("aten.mm.default") == "linear");
  CHECK(common_name("aten.bmm.default") == "bmm");
}

TEST_CASE("a kernel replaces only a form or a relative of its operator", "[ops]") {
  const auto replaces = [](const std::string& kernel, const std::string& op) {
    return may_replace_op("native_call_" + kernel + ".out", "aten." + op + ".default");
  };
  CHECK(replaces("quantized_add", "add"));
  CHECK(replaces("embedding_4bit", "embedding"));
  CHECK(replaces("quantized_conv_nchw", "convolution"));
  CHECK(replaces("quantized_avg_pool2d", "mean"));
  CHECK(replaces("index_put_", "index_put"));
  CHECK_FALSE(replaces("cummax", "addmm"));
  CHECK_FALSE(replaces("convert_element_type", "linear"));
  CHECK_FALSE(replaces("max", "max_pool2d_with_indices"));
  CHECK_FALSE(replaces("index", "index_put"));
  CHECK_FALSE(replaces("index_select", "view_copy"));
}

}  // namespace etinspect::testing
