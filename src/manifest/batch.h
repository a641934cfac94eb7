#pragma once

#include <string>
#include <vector>

#include "manifest/document.h"
#include "manifest/environment.h"
#include "manifest/report.h"

namespace waybill::manifest {

bool isBatch(const YamlNode& document);

/// dpone's batch manifest: a way to write the manifests of many tables. Tables go by their position in it.
class Batch {
 public:
  struct Selection {
    std::vector<size_t> tables;
    bool single = false;  ///< One table was asked for by name.
  };

  /// Throws ErrorKind::Usage if the frame around the tables is wrong, or they are too large. `document` must
  /// outlive it.
  Batch(YamlNode& document, std::string path, const Environment& environment);

  const std::string& name() const { return name_; }
  /// Its `id`, or else `schema.table`.
  std::string selectorOf(size_t table) const;
  /// `selectors` has commas between them, and may be empty for all. Throws if one matches nothing.
  Selection select(const std::string& selectors) const;
  /// The table's own manifest, with defaults merged and templates filled in, but unchecked.
  YamlNode manifestOf(size_t table, Report& report) const;

 private:
  struct Entry {
    const YamlNode* schema;
    const YamlNode* table;  ///< A name, or a map with one under `table`.

    const std::string& tableName() const;
  };

  void checkSize() const;
  /// These add to `work` as `fillTemplates` does.
  YamlNode manifestOf(size_t table, Report& report, size_t& work) const;
  YamlNode variablesOf(const Entry& entry, Report& report, size_t& work) const;
  YamlNode settingsOf(const Entry& entry, Report& report) const;

  const YamlNode& document_;
  const std::string path_;
  std::string name_;
  YamlNode builtIns_;
  std::vector<Entry> entries_;
};

}  // namespace waybill::manifest
