#pragma once

#include <functional>
#include <vector>

#include "core/batch.h"
#include "core/digest.h"

namespace waybill::fuzz {

/// Does to decoded rows what a load does: hashes them, converts them and shows them in messages.
Digest useValues(const std::vector<ColumnType>& types, const Batch& batch);

/// `read` gets how many bytes arrive at a time. That must change neither the rows nor whether they are
/// refused, and it would if a reader looked at bytes that have not arrived.
void readWholeAndInPieces(size_t piece, const std::function<Digest(size_t piece)>& read);

}  // namespace waybill::fuzz
