#pragma once

namespace waybill {

/// What to do with digits that the target has no room for.
enum class Rounding {
  Refuse,
  Nearest,   ///< Halves go away from zero; for times, to the later one.
  Truncate,  ///< Towards zero; for times, to the earlier one.
};

/// What to do with a timestamp's UTC offset, if it is not 0 and the target has no room for it.
enum class Offsets {
  Refuse,
  Drop,  ///< Keep the point in time.
  Text,  ///< Create the column as text, which holds both.
};

/// What to do with a zero date, if the target has none.
enum class ZeroDates {
  Refuse,
  Null,
  Text,  ///< Create the column as text.
};

/// The changes to a column's values that the user has allowed.
struct ValueRules {
  Rounding rounding = Rounding::Refuse;
  bool pad = false;  ///< Fill values that are shorter than a fixed-length target.
  Offsets offsets = Offsets::Refuse;
  ZeroDates zeroDates = ZeroDates::Refuse;
  bool nullsEmptyStrings = false;  ///< Empty text and bytes become NULL.

  bool operator==(const ValueRules&) const = default;
};

}  // namespace waybill
