#include "manifest/choices.h"
#include "manifest/sections.h"

namespace waybill::manifest {

bool isStream(const Field& strategy) {
  return strategy["mode"].text() == "cdc_apply" || strategy["mode"].text() == "cdc_log";
}

std::optional<sets::StreamOptions> readStream(const Field& root) {
  const Field strategy = root["sink"]["strategy"];
  const Field cdc = strategy["cdc"];
  const auto refuse = [](std::initializer_list<Field> fields, std::string_view complaint) {
    for (const Field& field : fields) {
      if (field.isText() || !field.children().empty()) field.complain(complaint);
    }
  };
  if (!isStream(strategy)) {
    if (!strategy["mode"].reported())
      refuse({cdc, strategy["unique_key"]}, "needs mode: cdc_apply or cdc_log");
    return std::nullopt;
  }
  const Field source = root["source"];
  refuse({source["query"], source["options"]["query"], root["quality"]["gates"], root["resume_max_age"]},
         "does not go with a stream; remove it");
  const bool isLog = strategy["mode"].text() == "cdc_log";
  if (!isLog) refuse({cdc["state_schema"], cdc["state_table"]}, "needs mode: cdc_log");
  return sets::StreamOptions{isLog ? StreamMode::Log : StreamMode::Mirror,
                             backendNamed(cdc["backend"].text()),
                             cdc["capture_instance"].text(),
                             cdc["batch_rows"].count(),
                             cdc["poll_interval"].duration(),
                             {cdc["state_schema"].text(), cdc["state_table"].text()}};
}

}  // namespace waybill::manifest
