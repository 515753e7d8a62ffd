#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    json_suture_fuzz::coercion(data);
});
