//! Compiles the kernels to PTX.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
    let builder = cuda_builder::CudaBuilder::new("kernels");
    builder.copy_to(out.join("kernels.ptx")).build().unwrap();
}
