#include "table/field.h"

namespace etinspect {

Json object_of(std::span<const Field> fields, const void* row, const View& view) {
  // Append with `emplace_back`: `operator[]` would first search for the key, and field names are already
  // unique.
  Json::object_t object;
  object.reserve(fields.size());
  for (const Field& field : fields) {
    if (field.is_in(view)) object.emplace_back(std::string(field.name), field.json(row, view));
  }
  return object;
}

Json object_schema(std::span<const Field> fields) {
  Json schema = {{"type", "object"}, {"required", Json::array()}, {"properties", Json::object()}};
  for (const Field& field : fields) {
    std::string doc(field.doc);
    if (!field.option.empty()) doc.append(doc.empty() ? "With " : ". With ").append(field.option);
    if (field.option.empty()) schema["required"].push_back(field.name);
    Json& property = schema["properties"][std::string(field.name)] = field.schema();
    if (!doc.empty()) property["description"] = doc;
  }
  return schema;
}

Json or_null_schema(Json schema) {
  if (member(schema, "type").is_string()) schema["type"] = {schema["type"], "null"};
  return schema;
}

std::string plain_text(const Json& value) {
  return value.is_null() || value.is_string() ? text_in(value) : json_text(value);
}

const Field* Sheet::find(std::string_view name, const View& view) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() && found->is_in(view) ? &*found : nullptr;
}

}  // namespace etinspect
