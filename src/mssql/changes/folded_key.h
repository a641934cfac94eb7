#pragma once

#include "mssql/changes/shape.h"

namespace waybill::mssql::changes {

/// Change Tracking takes `a` and `A `, say, for one key, and does not tell how a key was spelled before. So
/// for each column of the shape's key that has such spellings, this puts into the key a hidden column that
/// has only one. Two keys that the server tells apart never get the same. Adds a problem where that cannot be
/// done.
void foldKey(const Subject& subject, const DatabaseInfo& database, Shape& shape, Problems& problems);

/// Whether the key may have equal spellings that `foldKey` leaves apart, such as `ß` and `ss`. The server has
/// no function that gives a collation's weights.
bool hasOtherSpellings(const Subject& subject);

}  // namespace waybill::mssql::changes
