//! The example target, with the mutator that keeps its inputs valid JSON.
#![no_main]

mod target;

libfuzzer_sys::fuzz_target!(|data: &[u8]| target::run(data));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    json_suture::damage::mutate(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
});
