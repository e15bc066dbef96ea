#include "report/fields.h"

namespace etinspect {

Fields& Fields::add(std::string_view key, Json value) {
  object_.emplace_back(std::string(key), std::move(value));
  return *this;
}

Fields& Fields::place(const Symbol& symbol) {
  return maybe("op", symbol.op).maybe("module", symbol.module).add("source", source_json(symbol.source));
}

Fields& Fields::node(const Node& of, bool shape_known) {
  const TensorType* type = of.type ? &*of.type : nullptr;
  return add("name", of.name)
      .add("op", of.op)
      .maybe("module", of.module)
      .text("module_class", of.module_class)
      .add("source", source_json(of.source()))
      .add("shape", shape_json(shape_known ? type : nullptr))
      .add("dtype",
           type == nullptr || type->dtype == DType::kUnknown ? Json() : Json(info(type->dtype).name));
}

Json source_json(const Frame* frame) {
  if (frame == nullptr) return nullptr;
  return Fields(3).add("file", frame->file).add("line", frame->line).add("text", frame->text).done();
}

Json stack_json(const Node& node) {
  Json frames = Json::array();
  if (!node.stack) return frames;
  for (const Frame& frame : node.stack->frames) {
    frames.push_back(Fields(4)
                         .add("file", frame.file)
                         .add("line", frame.line)
                         .add("function", frame.function)
                         .add("text", frame.text)
                         .done());
  }
  return frames;
}

Json shape_json(const TensorType* type) {
  if (type == nullptr) return nullptr;
  Json::array_t shape;
  shape.reserve(type->shape.size());
  for (const Dimension& size : type->shape)
    std::visit([&](const auto& value) { shape.emplace_back(value); }, size);
  return shape;
}

Json nodes_json(const Symbol& symbol, bool with_stacks) {
  Json nodes = Json::array();
  for (const Node* node : symbol.nodes) {
    Fields fields(8);
    fields.node(*node, symbol.shapes_known);
    if (with_stacks) fields.add("stack", stack_json(*node));
    nodes.push_back(fields.done());
  }
  return nodes;
}

}  // namespace etinspect
