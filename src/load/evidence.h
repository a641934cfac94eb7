#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "ports/staged_sink.h"

namespace waybill {

struct ChunkReceipt {
  uint64_t ordinal = 0;
  uint32_t stage = 0;
  uint32_t attempt = 1;  ///< The one that stored it.
  uint64_t bytes = 0;
  Digest digest;
};

struct GateResult {
  std::string id;
  bool passed = false;
  bool blocking = true;
  std::string finding;
};

/// All that is needed to verify a run's stages again and publish them, without the source.
/// It is stored in the journal; docs/journal.md describes the format.
struct Evidence {
  struct StagedColumn {
    std::string name;
    std::string declaredType;
  };

  std::string runKey;
  std::string jobHash;
  std::string source;  ///< The server and table, without secrets.
  std::string sourceVersion;
  bool targetExisted = false;
  std::string targetShape;
  TableDesign design;
  std::vector<StagedColumn> columns;
  std::optional<size_t> windowColumn;
  bool hashed = true;

  /// Counted by the reader of the source, apart from the receipts.
  uint64_t chunkCount = 0;
  Digest total;

  std::vector<ChunkReceipt> chunks;  ///< By ordinal.
  std::vector<GateResult> gates;

  /// Throws unless the receipts have every ordinal once, and add up to the total.
  void checkComplete() const;
  std::map<uint32_t, Digest> digestsByStage() const;
  StagedRows stagedRows() const;
  uint64_t bytes() const;

  std::string toJson() const;
  /// Throws if the text is damaged, or from a later version.
  static Evidence fromJson(const std::string& text);
};

}  // namespace waybill
