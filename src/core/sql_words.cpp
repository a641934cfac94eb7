#include "core/sql_words.h"

#include <algorithm>
#include <cctype>

#include "core/unicode.h"

namespace waybill {

bool mentionsColumn(const std::string& sql, const std::string& column) {
  const std::string text = foldCase(sql);
  const std::string name = foldCase(column);
  const auto inWord = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
  };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    const size_t next = std::min(text.find_first_not_of(' ', end), text.size());
    if ((at == 0 || !inWord(text[at - 1])) && !inWord(text[end]) && text[next] != '(') return true;
  }
  return false;
}

}  // namespace waybill
