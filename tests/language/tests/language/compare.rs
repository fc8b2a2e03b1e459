//! Running a case on both sides.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use warpsmith_host::{Gpu, Kernel, Module, Shape, args};
use warpsmith_language_cases::{Case, Input, Record};

use crate::inputs;

const PTX: [&str; 5] = [
    include_str!(concat!(env!("OUT_DIR"), "/numbers.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/language.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/collections.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/text.ptx")),
    include_str!(concat!(env!("OUT_DIR"), "/crates.ptx")),
];

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::best().unwrap());

fn position(kernel: &str) -> usize {
    let entry = format!(".entry {kernel}(");
    PTX.iter().position(|ptx| ptx.contains(&entry)).unwrap()
}

pub fn ptx_of(kernel: &str) -> &'static str {
    PTX[position(kernel)]
}

pub fn kernel(name: &str) -> Kernel {
    static MODULES: [OnceLock<Module>; PTX.len()] = [const { OnceLock::new() }; PTX.len()];
    let module = MODULES[position(name)].get_or_init(|| GPU.load(ptx_of(name)).unwrap());
    module.kernel(name).unwrap()
}

/// `room` words for each input.
pub fn on_device(name: &str, inputs: &[Input], room: usize) -> Vec<u64> {
    let run = || {
        let (inputs, mut out) = (GPU.upload(inputs)?, GPU.zeroed::<u64>(inputs.len() * room)?);
        let shape = Shape::new(inputs.len().div_ceil(32) as u32, 32);
        // SAFETY: a case that is compiled rightly writes no more than it does on the host.
        unsafe { kernel(name).launch(shape, args![&inputs, &mut out, room]) }?;
        out.download()
    };
    run().unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Fails with the first wrong value of each expression.
pub fn all(cases: &[Case]) {
    let (mut wrong, mut compared) = (BTreeMap::new(), 0);
    for case in cases {
        let inputs = inputs::draw(case.inputs);
        let on_host = |&input: &Input| {
            let mut record = Record::default();
            (case.run)(input, &mut record);
            record.words
        };
        let records: Vec<_> = inputs.iter().map(on_host).collect();
        let room = records.iter().map(Vec::len).max().unwrap();
        let rows = on_device(case.kernel, &inputs, room);
        for ((input, record), row) in inputs.iter().zip(&records).zip(rows.chunks(room)) {
            compared += record.len();
            let mut pairs = record.iter().zip(row);
            // After one wrong word, the rest may be out of step.
            if let Some(((expected, label, _), found)) = pairs
                .find(|&(&(expected, _, tolerance), &found)| !agree(expected, found, tolerance))
            {
                wrong.entry((case.kernel, *label)).or_insert_with(|| {
                    format!("{found:#x}, and {expected:#x} on the host, for {input:x?}")
                });
            }
        }
    }
    println!("{} cases, {compared} words, on {}", cases.len(), GPU.name());
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn agree(expected: u64, found: u64, tolerance: Option<f64>) -> bool {
    let (x, y) = (f64::from_bits(expected), f64::from_bits(found));
    match tolerance {
        Some(tolerance) => (x - y).abs() <= tolerance * x.abs().max(1.0),
        None => expected == found,
    }
}
