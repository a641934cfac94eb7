#include "mariadb/binlog/server_dump.h"

#include <errmsg.h>
#include <fmt/core.h>
#include <mysqld_error.h>

#include "mariadb/connection.h"
#include "mariadb/wire.h"

namespace waybill::mariadb::binlog {
namespace {

/// Capability 4 is that of a replica which knows GTIDs. Naming any checksum says that we know them all.
constexpr std::string_view kReplicaSettings =
    "SET @mariadb_slave_capability = 4, @master_binlog_checksum = 'NONE', "
    "@master_heartbeat_period = 100000000, skip_replication = 0";

/// A server ends the dump of any other replica with the same id. Ours holds the connection's number, in a
/// range that neither small numbers nor ids made from IP addresses reach.
constexpr uint32_t kFirstReplicaId = 0xF0000000;
constexpr uint32_t kEventsBetweenChecks = 256;

class ServerDump : public Dump {
 public:
  ServerDump(const Endpoint& endpoint, const Cancellation& cancellation, const std::string& file,
             uint32_t offset)
      : connection_(endpoint, cancellation), wire_(connection_.wire()) {
    connection_.execute(kReplicaSettings);
    std::string request(10, '\0');
    storeUnaligned(request.data(), offset);
    storeUnaligned(request.data() + 6,
                   kFirstReplicaId | static_cast<uint32_t>(connection_.facts().connectionId));
    request += file;
    MYSQL* const mysql = wire_.handle();
    if (mysql->methods->db_command(mysql, COM_BINLOG_DUMP, request.data(), request.size(), 1, nullptr) != 0)
      wire_.fail();
    // The server notices a closed socket at its next heartbeat.
    wire_.onAbandon(nullptr);
    wire_.setStreaming(true);
  }

  std::string_view next() override {
    if (++events_ % kEventsBetweenChecks == 0) wire_.checkReady();
    MYSQL* const mysql = wire_.handle();
    const unsigned long size = mysql_net_read_packet(mysql);
    const auto* const packet = reinterpret_cast<const char*>(mysql->net.read_pos);
    if (size != packet_error && packet[0] == 0) [[likely]]
      return {packet + 1, size - 1};
    if (size != packet_error) wire_.fail(CR_SERVER_LOST, "the server stopped sending its binary log");
    if (mysql_errno(mysql) == ER_MASTER_FATAL_ERROR_READING_BINLOG)
      refuseLog(fmt::format("a part that the server cannot send ({})", mysql_error(mysql)));
    wire_.fail();
  }

 private:
  Connection connection_;
  Wire& wire_;
  uint32_t events_ = 0;
};

}  // namespace

OpenDump dumpsOf(const Endpoint& endpoint, const Cancellation& cancellation) {
  return [&](const std::string& file, uint32_t offset) {
    return std::make_unique<ServerDump>(endpoint, cancellation, file, offset);
  };
}

}  // namespace waybill::mariadb::binlog
