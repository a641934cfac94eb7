#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mariadb/apply/mirror.h"
#include "mariadb/target_server.h"

namespace waybill::mariadb {

/// `server` and `cancellation` must outlive it.
std::unique_ptr<Mirror> makeMirror(TargetServer& server, const ChangeSinkOptions& options,
                                   const Cancellation& cancellation);

/// As Server::listCheckpoints.
std::vector<std::string> listMirrorCheckpoints(TargetServer& server, const std::string& schema,
                                               const Cancellation& cancellation);

}  // namespace waybill::mariadb
