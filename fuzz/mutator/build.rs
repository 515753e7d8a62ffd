fn main() {
    println!("cargo::rerun-if-changed=src/weak.c");
    cc::Build::new().file("src/weak.c").compile("weak");
    // Apple's linker refuses even a weak symbol that no library has.
    if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-link-arg=-Wl,-U,_LLVMFuzzerMutate");
    }
}
