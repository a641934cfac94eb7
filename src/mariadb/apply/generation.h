#pragma once

#include <optional>
#include <span>
#include <string>

#include "mariadb/layout.h"
#include "mariadb/link.h"
#include "mariadb/mirror_mark.h"
#include "mariadb/own_names.h"

namespace waybill::mariadb {

/// One build of a mirror.
struct Generation {
  MirrorMark mark;
  /// InnoDB's takes the mirror's name. ColumnStore's keeps its own and is shown through a view, because
  /// version 6 cannot insert into a table that was filled in a transaction and then renamed.
  TableName rows;
  bool columnStore = false;

  /// An InnoDB table, in which changes wait.
  TableName stage() const { return ownTable(mark.generation + "_stage"); }
  /// Quoted. A ColumnStore table whose one row names the last batch that was committed.
  std::string batchTable() const { return quoteTable(ownTable(mark.generation + "_batch")); }
};

/// What has the name of a mirror.
struct Sighting {
  bool exists = false;
  bool isOurs = false;
  std::optional<Generation> generation;  ///< Unset if our view has lost its table.
};

/// The hidden table that `target` shows, if that is the mirror's own view.
std::optional<TableName> tableBehind(Connection& connection, const TableName& target);
Sighting lookAt(Connection& connection, const TableName& target);
/// Whether it was built from that definition, and nobody has altered it since.
bool behavesAs(Connection& connection, const Generation& generation, const std::string& nativeDefinition);
void refuseStranger(const Sighting& sighting, const TableName& target, Problems& problems);

/// The design of a generation that does not exist yet.
class GenerationPlan {
 public:
  GenerationPlan(Connection& connection, const TargetSettings& server, const TableName& target,
                 std::span<const ColumnRequest> requests, TableDesign design, Problems& problems);

  const TargetPlan& plan() const { return layout_.plan; }
  /// Creates it empty.
  Generation create(Link& link) const;
  /// Gives it the mirror's name in one step. Whatever had that name gets a hidden one.
  void show(Link& link, const Generation& generation, bool replaces) const;

 private:
  void checkColumns(Problems& problems) const;
  void chooseHash(const TableDesign& design);
  std::string createTable(const TableName& name, const MirrorMark& mark) const;
  std::string createView(const TableName& name, const TableName& rows) const;

  Layout layout_;
  MirrorMark mark_;
  std::string nativeDefinition_;
  std::string partitionBy_;
};

/// Drops the hidden tables of the mirror, but for those of the generation `kept`, and what loads into them
/// have left in the journal. One that is in use stays until the next time.
void dropLeftovers(Link& link, const TableName& target, const std::string& kept);

}  // namespace waybill::mariadb
