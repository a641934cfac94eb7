#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/document.h"
#include "manifest/report.h"

namespace waybill::manifest {

/// A place in a manifest that has been checked against the schema, whether or not anything is written there.
/// The document and the report must outlive it.
class Field {
 public:
  Field(const YamlNode& root, Report& report) : node_(&root), line_(root.line), report_(&report) {}

  Field operator[](std::string_view key) const;
  /// The entries of a list, or the members of a map.
  std::vector<Field> children() const;

  /// Whether it is written, rightly or wrongly.
  bool given() const { return node_ != nullptr; }
  /// Whether it, or what holds it, is wrong and has been reported. It then has no value.
  bool reported() const { return reported_; }
  bool isText() const { return usable() && node_->shape == YamlNode::Shape::Text; }
  const std::string& path() const { return path_; }
  /// Its name in the map that holds it.
  std::string key() const { return given() ? node_->key : ""; }

  /// Empty if there is none.
  std::string text() const { return isText() ? node_->text : ""; }
  std::vector<std::string> texts() const;
  bool flag() const;
  std::optional<uint64_t> count() const;
  std::optional<uint64_t> size() const;
  std::optional<std::chrono::milliseconds> duration() const;
  /// A duration for which a bare number could be taken for days or hours, so that it is refused.
  std::optional<std::chrono::milliseconds> durationWithUnit() const;

  /// Reports "<path> <complaint>" at its line or that of what holds it, unless it has been reported.
  void complain(std::string_view complaint) const;
  /// Reports "<path>: <message>" likewise.
  void explain(std::string_view message) const;

 private:
  bool usable() const { return given() && !reported_; }
  Field child(const YamlNode* node, std::string path) const;

  const YamlNode* node_;
  int line_;
  Report* report_;
  std::string path_;
  bool reported_ = false;
};

/// Whichever of two places for one key is given, or else `usual`. Complains if both are.
Field eitherOf(const Field& usual, const Field& other);
/// The flag's value. Complains if it is on although there is an objection.
bool readFlagUnless(const Field& flag, const std::optional<std::string>& objection);

}  // namespace waybill::manifest
