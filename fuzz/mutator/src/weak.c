// AFL++ cannot load a library that needs a symbol of libFuzzer's, and stable Rust has no weak symbols.
#include <stddef.h>
#include <stdint.h>

typedef size_t mutate_bytes(uint8_t *data, size_t size, size_t max_size);

__attribute__((weak)) mutate_bytes LLVMFuzzerMutate;

mutate_bytes *json_suture_libfuzzer_mutate(void) { return LLVMFuzzerMutate; }
