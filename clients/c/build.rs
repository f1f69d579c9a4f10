fn main() {
    // The interface only grows, so the name carries no version.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libendbase.so");
    // Helper threads may outlive the last call, so `dlclose` must leave their code in place.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
