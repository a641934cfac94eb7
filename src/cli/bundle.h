#pragma once

namespace waybill::cli {

/// A package that brings its own libmariadb also brings that library's login plugins, which it would seek
/// only among the system's. Sets a variable, so call it before any thread starts.
void useBundledPlugins();

}  // namespace waybill::cli
