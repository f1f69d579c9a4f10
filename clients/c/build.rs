fn main() {
    let arguments: &[&str] = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // The interface only grows, so the name carries no version.
        // Helper threads may outlive the last call, so `dlclose` must leave their code in place.
        Ok("linux") => &["-soname,libendbase.so", "-z,nodelete"],
        Ok("macos") => &["-install_name,@rpath/libendbase.dylib"],
        _ => &[],
    };
    for argument in arguments {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
