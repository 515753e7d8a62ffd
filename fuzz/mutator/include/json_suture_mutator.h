/* A mutator that keeps a fuzzer's inputs valid JSON, so that they reach the code behind a parser.
 *
 * Build libjson_suture_mutator.a and libjson_suture_mutator.so, in fuzz/target/release:
 *
 *     cargo build --release --manifest-path fuzz/mutator/Cargo.toml
 *
 * libFuzzer: include this header in your target, and link either library.
 *
 *     clang -fsanitize=fuzzer,address -Ifuzz/mutator/include target.c fuzz/target/release/libjson_suture_mutator.a
 *
 * AFL++: the target needs no change.
 *
 *     AFL_CUSTOM_MUTATOR_LIBRARY=fuzz/target/release/libjson_suture_mutator.so afl-fuzz -i seeds -o out -- ./target
 *
 * Every output is JSON in UTF-8, and nests at most 127 deep. An input that is not JSON is mended
 * first. A parser may still refuse an output, for 1e400 or \u0000, say. To test the parser itself,
 * leave this mutator out. The functions keep no global state, so any thread may call them.
 */
#ifndef JSON_SUTURE_MUTATOR_H
#define JSON_SUTURE_MUTATOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Mutates the first `size` bytes of `data` in place, and returns the new size, which is at most
 * `max_size`. `data` must have room for the greater of the two. The same seed gives the same edit.
 *
 * `mutate_bytes` is your fuzzer's own mutation, which is applied to keys and scalars, so that its
 * dictionary still takes effect. With NULL, a simple one stands in. */
size_t json_suture_mutate(uint8_t *data, size_t size, size_t max_size, unsigned seed,
                          size_t (*mutate_bytes)(uint8_t *data, size_t size, size_t max_size));

/* json_suture_mutate with LLVMFuzzerMutate, if the program has that. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* Writes `first` to `out` with one value of `second` grafted into it, and returns the size, which
 * is at most `max_size`. `out` must overlap neither input. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed);

/* AFL++ calls these itself. `*out` is the mutator's, and lasts until the next call. */
void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *state, uint8_t *input, size_t input_size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t max_size);
const char *afl_custom_describe(void *state, size_t max_len);
void afl_custom_deinit(void *state);

/* libFuzzer refers to its hooks weakly. Without this use, a linker would drop the library unasked. */
__attribute__((used)) static size_t (*const json_suture_keep_mutator)(uint8_t *, size_t, size_t, unsigned) =
    LLVMFuzzerCustomMutator;

#ifdef __cplusplus
}
#endif

#endif
