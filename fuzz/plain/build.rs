fn main() {
    println!("cargo::rustc-cfg=json_suture_plain");
    println!("cargo::rerun-if-changed=build.rs");
}
