#include "sets/table_pattern.h"

#include <gtest/gtest.h>

namespace waybill::sets {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(Wildcards, MatchWholeNamesByCharacter) {
  for (const auto& [pattern, name] : Cases{{"*", "a"},
                                           {"a**", "a"},
                                           {"*ab", "aab"},
                                           {"a*b*c", "abcbc"},
                                           {"caf?", "café"},
                                           {"*?", "é"},
                                           {"*", "*x"}})
    EXPECT_TRUE(matchesWildcards(pattern, name)) << pattern << " " << name;
  for (const auto& [pattern, name] :
       Cases{{"a", "ab"}, {"a?", "a"}, {"*a", "ab"}, {"caf??", "café"}, {"a_%", "abc"}, {"A*", "a"}})
    EXPECT_FALSE(matchesWildcards(pattern, name)) << pattern << " " << name;
}

}  // namespace
}  // namespace waybill::sets
