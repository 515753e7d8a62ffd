// An example of code behind a JSON parser: a small query engine behind jansson. seeds/ has a query.
#include "query.h"

#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 8, MAX_LENGTH = 64 };

static json_t *eval(json_t *expression, json_t *row, int depth);

static int is_true(json_t *value) {
  switch (json_typeof(value)) {
    case JSON_OBJECT: return json_object_size(value) > 0;
    case JSON_ARRAY: return json_array_size(value) > 0;
    case JSON_STRING: return json_string_length(value) > 0;
    case JSON_INTEGER: return json_integer_value(value) != 0;
    case JSON_REAL: return json_real_value(value) != 0;
    default: return json_is_true(value);
  }
}

static int compare(json_t *a, json_t *b) {
  if (json_is_number(a) && json_is_number(b)) {
    double x = json_number_value(a), y = json_number_value(b);
    return (x > y) - (x < y);
  }
  if (json_typeof(a) != json_typeof(b)) return json_typeof(a) < json_typeof(b) ? -1 : 1;
  if (json_is_string(a)) return strcmp(json_string_value(a), json_string_value(b));
  for (size_t i = 0; i < json_array_size(a); i++) {
    if (i == json_array_size(b)) return 1;
    int order = compare(json_array_get(a, i), json_array_get(b, i));
    if (order) return order;
  }
  return json_array_size(a) < json_array_size(b) ? -1 : 0;
}

static json_t *arithmetic(char op, json_t *a, json_t *b) {
  if (json_is_integer(a) && json_is_integer(b)) {
    json_int_t x = json_integer_value(a), y = json_integer_value(b), result;
    if (op == '+' && !__builtin_add_overflow(x, y, &result)) return json_integer(result);
    if (op == '*' && !__builtin_mul_overflow(x, y, &result)) return json_integer(result);
    if (op == '/' && y > 0 && x % y == 0) return json_integer(x / y);
  }
  if (!json_is_number(a) || !json_is_number(b)) return NULL;
  double x = json_number_value(a), y = json_number_value(b);
  if (op == '/' && y == 0) return NULL;
  double result = op == '+' ? x + y : op == '*' ? x * y : x / y;
  return isfinite(result) ? json_real(result) : NULL;
}

static json_t *on_strings(const char *op, const char *a, json_t *second) {
  const char *b = json_string_value(second);
  size_t length = strlen(a);
  if (!strcmp(op, "length")) return json_integer(length);
  if (!strcmp(op, "from") && json_is_integer(second)) {
    json_int_t at = json_integer_value(second);
    if (at < 0) at += length;
    // A string cannot start inside a character.
    return at < 0 || at > (json_int_t)length || (a[at] & 0xc0) == 0x80 ? NULL : json_string(a + at);
  }
  if (!b) return NULL;
  if (!strcmp(op, "starts")) return strncmp(a, b, strlen(b)) ? json_false() : json_true();
  if (!strcmp(op, "contains")) return strstr(a, b) ? json_true() : json_false();
  if (!strcmp(op, "concat") && length + strlen(b) < MAX_LENGTH) return json_sprintf("%s%s", a, b);
  return NULL;
}

static json_t *on_list(const char *op, json_t *list, json_t *second) {
  size_t i;
  json_t *item, *best = NULL;
  if (!strcmp(op, "length")) return json_integer(json_array_size(list));
  if (!strcmp(op, "from") && json_is_integer(second))
    return json_incref(json_array_get(list, json_integer_value(second)));
  json_array_foreach(list, i, item) {
    if (!strcmp(op, "contains") && second && json_equal(item, second)) return json_true();
    if (!strcmp(op, "max") && (!best || compare(item, best) > 0)) best = item;
    if (!strcmp(op, "min") && (!best || compare(item, best) < 0)) best = item;
  }
  return json_incref(best);
}

// Gives NULL where the operator does not take such arguments.
static json_t *apply(const char *op, json_t *arguments, json_t *row) {
  json_t *a = json_array_get(arguments, 0), *b = json_array_get(arguments, 1);
  if (!a) return NULL;
  if (!strcmp(op, "field")) {
    size_t i;
    json_t *step;
    json_array_foreach(arguments, i, step) {
      if (json_is_string(step)) row = json_object_get(row, json_string_value(step));
      else if (json_is_integer(step)) row = json_array_get(row, json_integer_value(step));
      else return NULL;
    }
    return json_incref(row);
  }
  if (!strcmp(op, "not")) return is_true(a) ? json_false() : json_true();
  if (!strcmp(op, "if")) return json_incref(is_true(a) ? b : json_array_get(arguments, 2));
  if (b) {
    if (!strcmp(op, "and")) return json_incref(is_true(a) ? b : a);
    if (!strcmp(op, "or")) return json_incref(is_true(a) ? a : b);
    if (!strcmp(op, "less")) return compare(a, b) < 0 ? json_true() : json_false();
    if (!strcmp(op, "equal")) return compare(a, b) == 0 ? json_true() : json_false();
    if (!strcmp(op, "add")) return arithmetic('+', a, b);
    if (!strcmp(op, "multiply")) return arithmetic('*', a, b);
    if (!strcmp(op, "divide")) return arithmetic('/', a, b);
  }
  if (json_is_string(a)) return on_strings(op, json_string_value(a), b);
  return json_is_array(a) ? on_list(op, a, b) : NULL;
}

// `{"operator": [arguments]}` is applied, a list is evaluated item by item, and the rest is itself.
static json_t *eval(json_t *expression, json_t *row, int depth) {
  if (!expression || depth > MAX_DEPTH) return json_null();
  if (json_is_array(expression)) {
    size_t i;
    json_t *item, *list = json_array();
    json_array_foreach(expression, i, item) json_array_append_new(list, eval(item, row, depth + 1));
    return list;
  }
  if (json_object_size(expression) != 1) return json_incref(expression);
  void *member = json_object_iter(expression);
  json_t *arguments = eval(json_object_iter_value(member), row, depth + 1);
  json_t *result = apply(json_object_iter_key(member), arguments, row);
  json_decref(arguments);
  return result ? result : json_null();
}

static void insert_in_order(json_t *found, json_t *value, const char *order) {
  size_t at = json_array_size(found);
  int sign = !order ? 0 : !strcmp(order, "ascending") ? 1 : !strcmp(order, "descending") ? -1 : 0;
  while (at > 0 && sign * compare(json_array_get(found, at - 1), value) > 0) at--;
  json_array_insert(found, at, value);
}

json_t *run_query(json_t *query) {
  json_t *where = json_object_get(query, "where"), *limit = json_object_get(query, "limit");
  json_t *found = json_array(), *row;
  size_t i;
  json_array_foreach(json_object_get(query, "rows"), i, row) {
    json_t *matches = where ? eval(where, row, 0) : json_true();
    if (is_true(matches)) {
      json_t *value = eval(json_object_get(query, "select"), row, 0);
      insert_in_order(found, value, json_string_value(json_object_get(query, "order")));
      json_decref(value);
    }
    json_decref(matches);
    if (json_is_integer(limit) && (json_int_t)json_array_size(found) >= json_integer_value(limit)) break;
  }
  return found;
}
