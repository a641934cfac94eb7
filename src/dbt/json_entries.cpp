#include "dbt/json_entries.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/error.h"
#include "core/number_text.h"

namespace waybill::dbt {
namespace {

using Shape = YamlNode::Shape;

constexpr size_t kMaxEntryBytes = size_t{64} << 20;

[[noreturn]] void refuse(const std::string& path, std::string_view complaint) {
  throw Error(ErrorKind::Usage, fmt::format("{} {}", path, complaint));
}

class EntryReader final : public nlohmann::json::json_sax_t {
 public:
  using Take = std::function<void(std::string_view, YamlNode)>;

  EntryReader(const std::string& path, uint64_t size, const EntryFilter& filter, const Take& take)
      : path_(path), size_(size), filter_(filter), take_(take) {}

  bool null() override { return scalar(Shape::Null, ""); }
  bool boolean(bool value) override { return scalar(Shape::Text, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return scalar(Shape::Text, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return scalar(Shape::Text, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return scalar(Shape::Text, text); }
  bool string(std::string& text) override { return scalar(Shape::Text, text); }
  bool binary(binary_t& /*bytes*/) override { return true; }
  bool start_object(size_t /*size*/) override { return open(Shape::Map); }
  bool start_array(size_t /*size*/) override { return open(Shape::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (depth_ == 1) {
      section_ = name;
    } else if (depth_ == kEntryDepth) {
      keeps_ = filter_.wants(section_, name);
    } else if (!open_.empty() && depth_ == fieldDepth()) {
      keeps_ = manifest::contains(filter_.fields, name);
    }
    if (keeps_) key_ = name;
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse(path_, position > size_ ? "is cut short; dbt may still be writing it"
                                   : fmt::format("is not valid JSON in UTF-8, at byte {}", position));
  }

 private:
  static constexpr size_t kEntryDepth = 2;

  size_t fieldDepth() const { return kEntryDepth + (open_.front().shape == Shape::List ? 2 : 1); }

  bool scalar(Shape shape, std::string_view text) {
    if (keeps_) add({.shape = shape, .key = std::exchange(key_, ""), .text = std::string(text)});
    return true;
  }

  bool open(Shape shape) {
    if (++depth_ > kMaxManifestDepth)
      refuse(path_, fmt::format("is nested more than {} levels deep", kMaxManifestDepth));
    if (keeps_) open_.push_back({.shape = shape, .key = std::exchange(key_, "")});
    return true;
  }

  bool close() {
    if (!open_.empty() && depth_ == kEntryDepth + open_.size()) {
      YamlNode node = std::move(open_.back());
      open_.pop_back();
      keeps_ = true;
      add(std::move(node));
    }
    --depth_;
    return true;
  }

  void add(YamlNode node) {
    entryBytes_ += sizeof(YamlNode) + node.key.size() + node.text.size();
    if (entryBytes_ > kMaxEntryBytes)
      refuse(path_, fmt::format("has an entry that takes more than {}", formatBytes(kMaxEntryBytes)));
    if (!open_.empty()) return open_.back().children.push_back(std::move(node));
    keeps_ = false;
    entryBytes_ = 0;
    take_(section_, std::move(node));
  }

  const std::string& path_;
  uint64_t size_;
  const EntryFilter& filter_;
  const Take& take_;
  size_t depth_ = 0;
  size_t entryBytes_ = 0;
  bool keeps_ = false;  ///< The value that is being read.
  std::string section_;
  std::string key_;
  std::vector<YamlNode> open_;  ///< The entry, and what is unfinished in it.
};

}  // namespace

void readEntries(const std::string& path, const EntryFilter& filter,
                 const std::function<void(std::string_view section, YamlNode entry)>& take) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) refuse(path, "cannot be read: " + error.message());
  if (size > kMaxManifestBytes) {
    refuse(path,
           fmt::format("has {}, and the limit is {}", formatBytes(size), formatBytes(kMaxManifestBytes)));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "cannot be opened; check its permissions");
  if (file.peek() >= 0xFE) refuse(path, "is in UTF-16, and dbt writes UTF-8");
  EntryReader reader(path, size, filter, take);
  nlohmann::json::sax_parse(file, &reader);
}

const YamlNode& at(const YamlNode& node, std::initializer_list<std::string_view> keys) {
  static const YamlNode kNothing;
  const YamlNode* found = &node;
  for (const std::string_view key : keys) {
    found = found->find(key);
    if (found == nullptr) return kNothing;
  }
  return *found;
}

}  // namespace waybill::dbt
