#include "manifest/field.h"

#include <fmt/core.h>

#include "manifest/key_advice.h"
#include "manifest/values.h"

namespace waybill::manifest {

Field Field::operator[](std::string_view key) const {
  return child(usable() ? node_->find(key) : nullptr, joinPath(path_, key));
}

std::vector<Field> Field::children() const {
  std::vector<Field> fields;
  if (!usable()) return fields;
  for (const YamlNode& node : node_->children) {
    const bool inList = node_->shape == YamlNode::Shape::List;
    fields.push_back(
        child(&node, inList ? fmt::format("{}[{}]", path_, fields.size()) : joinPath(path_, node.key)));
  }
  return fields;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> texts;
  for (const Field& entry : children()) texts.push_back(entry.text());
  return texts;
}

bool Field::flag() const {
  return parseFlag(text()).value_or(false);
}

std::optional<uint64_t> Field::count() const {
  return parseCount(text());
}

std::optional<uint64_t> Field::size() const {
  return parseSize(text());
}

std::optional<std::chrono::milliseconds> Field::duration() const {
  return parseTimeSpan(text());
}

std::optional<std::chrono::milliseconds> Field::durationWithUnit() const {
  if (parseNumber(text()) || count()) complain(fmt::format("needs a unit, as in {0}d, {0}h or {0}s", text()));
  return duration();
}

void Field::complain(std::string_view complaint) const {
  if (!reported_) report_->add(line_, fmt::format("{} {}", path_, complaint));
}

void Field::explain(std::string_view message) const {
  if (!reported_) report_->add(line_, fmt::format("{}: {}", path_, message));
}

Field Field::child(const YamlNode* node, std::string path) const {
  Field field = *this;
  field.node_ = node;
  field.path_ = std::move(path);
  if (node != nullptr) {
    field.line_ = node->line;
    field.reported_ = node->reported;
  }
  return field;
}

Field eitherOf(const Field& usual, const Field& other) {
  if (!usual.given()) return other.given() ? other : usual;
  if (other.given()) other.complain(fmt::format("repeats {}; keep one", usual.path()));
  return usual;
}

bool readFlagUnless(const Field& flag, const std::optional<std::string>& objection) {
  if (flag.flag() && objection) flag.complain(*objection);
  return flag.flag();
}

}  // namespace waybill::manifest
