#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mariadb/apply/generation.h"

namespace waybill::mariadb {

/// The number in its batch table. Always 0 for InnoDB.
int64_t lastBatch(Connection& connection, const Generation& generation);

/// The claim and the checkpoints of one mirror, in the database `waybill`.
///
/// Whoever changes anything of a mirror holds its named lock, and has found their own claim after taking it.
/// So once a claim is written under that lock, nothing that an earlier claimant sends has an effect.
class MirrorStore {
 public:
  explicit MirrorStore(TableName target) : target_(std::move(target)) {}

  /// The link keeps the lock.
  void claim(Link& link);
  /// Takes the lock, and throws if another has claimed the mirror.
  void enter(Link& link) const;
  /// As `enter`, and throws unless an InnoDB `generation` is still the mirror, which it then stays until the
  /// transaction ends. Gives whether its table has a unique key other than the primary one.
  bool enterTable(Link& link, const Generation& generation) const;

  struct Stored {
    std::string checkpoint;
    int64_t batch = 0;  ///< Always 0 for InnoDB.
  };
  /// That of the rows which the generation has now.
  std::optional<Stored> read(Connection& connection, const Generation& generation) const;
  /// Adds one, which holds once the generation is shown and its batch table names the batch.
  void add(Connection& connection, const Generation& generation, const Stored& stored) const;
  void update(Connection& connection, const Generation& generation, const Stored& stored) const;
  /// Removes all others. `generation` may be empty.
  void keepOnly(Connection& connection, const std::string& generation, int64_t batch) const;

  [[noreturn]] void refuseLoss() const;

  /// The names of the tables of `schema` that have been claimed.
  static std::vector<std::string> list(Connection& connection, const std::string& schema);

 private:
  void seizeLock(Link& link) const;
  TextRow lockAndSelect(Link& link, const std::string& items) const;

  TableName target_;
  std::string claim_;
};

}  // namespace waybill::mariadb
