#pragma once

#include <string>

#include "core/error.h"

namespace waybill::mariadb {

/// An error that the server or the client library numbered. Its kind follows from the number.
class ServerError : public Error {
 public:
  ServerError(unsigned number, const std::string& message);
  /// As in mysqld_error.h and errmsg.h.
  unsigned number() const { return number_; }
  /// Whether the user lacks a privilege.
  bool isDenial() const;
  /// Whether the connection is of no more use.
  bool endsSession() const;

 private:
  unsigned number_;
};

}  // namespace waybill::mariadb
