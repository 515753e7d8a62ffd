#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| _ = json_suture_fuzz::withdrawals(data));
