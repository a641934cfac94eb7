#include "manifest/choices.h"
#include "manifest/sections.h"

namespace waybill::manifest {

void readDesign(const Field& sink, LoadJob& job) {
  const Field storage = sink["options"]["physical_design"]["storage"];
  for (const Field& own : storage.children()) {
    if (databaseNamed(own.key()) == job.target.kind && job.target.kind != Database::ClickHouse &&
        !own.children().empty())
      own.complain("is not supported; create the target table yourself");
  }
  const auto choice = [&](std::string_view key) {
    return job.target.kind == Database::ClickHouse ? eitherOf(sink[key], storage["clickhouse"][key])
                                                   : sink[key];
  };
  job.design = {.orderBy = choice("order_by").texts(),
                .partitionBy = choice("partition_by").text(),
                .engine = choice("engine").text()};
  job.stringLength = static_cast<uint32_t>(sink["string_length"].count().value_or(0));
  job.exclusiveWriter =
      readFlagUnless(eitherOf(sink["exclusive_writer"], sink["options"]["exclusive_writer"]),
                     objectToExclusiveWriter(job.target.kind));
}

}  // namespace waybill::manifest
