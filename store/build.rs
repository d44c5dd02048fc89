fn main() {
    // The migrations are embedded, and cargo cannot see a new file there by itself.
    println!("cargo::rerun-if-changed=../migrations");
}
