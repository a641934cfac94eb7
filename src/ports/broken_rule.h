#pragma once

#include <string>

#include "core/error.h"

namespace waybill {

/// Which of the GenerationRules stopped a load.
enum class BrokenRule { Diverged, ShadowBudget };

class BrokenRuleError : public Error {
 public:
  BrokenRuleError(BrokenRule rule, const std::string& message)
      : Error(ErrorKind::Failed, message), rule_(rule) {}
  BrokenRule rule() const { return rule_; }

 private:
  BrokenRule rule_;
};

}  // namespace waybill
