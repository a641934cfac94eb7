#include <malloc.h>

#include "cli/app.h"
#include "cli/bundle.h"

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Left to adapt this threshold, glibc keeps freed row buffers in every thread, beyond `memory_limit`.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  waybill::cli::useBundledPlugins();
  return waybill::cli::runApp(argc, argv);
}
