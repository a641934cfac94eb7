#include "values.h"

#include <optional>

#include "core/calendar.h"
#include "core/conversion.h"
#include "target.h"

namespace waybill::fuzz {
namespace {

/// One that every type converts to, and one that is of its own sort.
std::vector<ColumnType> targetsOf(const ColumnType& type) {
  const int64_t perDay = kSecondsPerDay * 1000;
  std::vector<ColumnType> targets{ColumnType::of(Kind::Text), ColumnType::decimal(18, 4)};
  if (type.isTime())
    targets[1] = ColumnType::timestamp(3, kFirstDayOfYear1 * perDay, kLastDayOfYear9999 * perDay);
  if (type.kind == Kind::TimeOfDay) targets[1] = ColumnType::timeOfDay(3, 0, perDay - 1);
  for (ColumnType& target : targets) target.nullable = true;
  return targets;
}

}  // namespace

Digest useValues(const std::vector<ColumnType>& types, const Batch& batch) {
  for (size_t i = 0; i < types.size(); ++i) {
    for (size_t row = 0; row < std::min<size_t>(batch.rows, 4); ++row)
      describeValue(types[i], batch.columns[i], row);
    for (const ColumnType& target : targetsOf(types[i])) {
      try {
        if (const auto conversion = planConversion(types[i], target, {}, {}))
          conversion->apply(batch.columns[i], batch.rows);
      } catch (const BadValue& bad) {
        if (bad.row >= batch.rows) throw std::logic_error("a refusal names a row that is not there");
      }
    }
  }
  return Digester(types).digest(batch, 0, batch.rows);
}

void readWholeAndInPieces(size_t piece, const std::function<Digest(size_t piece)>& read) {
  std::optional<Digest> inPieces;
  accepts([&] { inPieces = read(piece); });
  try {
    if (read(SIZE_MAX) == inPieces) return;
  } catch (const Error&) {
    if (!inPieces) throw;
  }
  throw std::logic_error("the result depends on how the bytes arrive");
}

}  // namespace waybill::fuzz
