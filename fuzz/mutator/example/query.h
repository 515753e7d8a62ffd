#include <jansson.h>

// Gives `select` of each of `rows` that `where` holds for, in `order`, up to `limit`.
json_t *run_query(json_t *query);
