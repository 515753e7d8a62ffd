// The fuzz target. With CPU_SECONDS set, it stops libFuzzer after so long, and says how many inputs parsed.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "query.h"

#ifdef WITH_MUTATOR
#include "json_suture_mutator.h"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static unsigned long tried, parsed;
  json_t *query = json_loadb((const char *)data, size, 0, NULL);
  if (query) {
    parsed++;
    json_decref(run_query(query));
    json_decref(query);
  }
  const char *seconds = ++tried % 1024 ? NULL : getenv("CPU_SECONDS");
  if (seconds && clock() >= atof(seconds) * CLOCKS_PER_SEC) {
    fprintf(stderr, "parsed %lu of %lu\n", parsed, tried);
    raise(SIGUSR1);
  }
  return 0;
}
