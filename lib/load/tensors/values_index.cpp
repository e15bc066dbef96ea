#include "load/tensors/values_index.h"

#include "base/error.h"
#include "base/json.h"

namespace etinspect {

ValuesIndex parse_values_index(std::string_view text) {
  const Json document = parse_json(text);
  ValuesIndex index;
  for (const Json& input : member(document, "input_set")) {
    index.inputs.push_back({text_in(member(input, "name")), text_in(member(input, "digest"))});
    if (index.inputs.back().name.empty() || index.inputs.back().digest.empty())
      fail("an entry of input_set lacks its name or its digest");
  }
  for (const Json& omission : member(document, "omissions")) index.omissions.push_back(text_in(omission));
  return index;
}

}  // namespace etinspect
