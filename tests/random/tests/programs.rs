//! Each random program gives the host's result on the device, and panics where the host does.
//!
//! A panic ends a card's context, so the inputs that cause one always run on the emulator.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use fastrand::Rng;
use warpsmith_emulator::{self as emulator, Card, Device, Fault, Options};
use warpsmith_host::{Gpu, Kernel, Shape, args};
use warpsmith_random_kernels::{PROGRAMS, Program, ROW};

include!(concat!(env!("OUT_DIR"), "/tests.rs"));

/// The lengths of the two slices that a program reads, and of the one that it writes.
const LENGTHS: [[usize; 3]; 5] = [
    [301, 160, 80],
    [72, 72, 67],
    [37, 21, 13],
    [0, 9, 3],
    [9, 0, 0],
];
const THREADS: usize = 48;

type Input = [i128; 5];

/// What the threads of a launch share.
struct Data {
    x: Vec<u32>,
    z: Vec<u8>,
    room: usize,
}

fn compare(seeds: Range<u64>, ptx: &str) {
    let gpu = Gpu::best().unwrap();
    let module = gpu.load(ptx).unwrap();
    let mut checker = Device::new(Card::default(), Options::default());
    let checked = checker.load(&warpsmith_ptx::parse(ptx).unwrap()).unwrap();

    let (mut results, mut panics, mut wrong) = (0, 0, Vec::new());
    for &(seed, program) in PROGRAMS.iter().filter(|(seed, _)| seeds.contains(seed)) {
        let (name, mut rng) = (format!("p{seed}"), Rng::with_seed(!seed));
        let (kernel, checked) = (module.kernel(&name).unwrap(), checked.kernel(&name));
        let outcome = LENGTHS.into_iter().try_for_each(|lengths| {
            let data = data(&mut rng, lengths);
            let (mut returning, mut lines) = (Vec::new(), Vec::new());
            for input in (0..THREADS).map(|_| input(&mut rng)) {
                match on_host(program, &data, input) {
                    Ok(row) => returning.push((input, row)),
                    Err(line) if lines.iter().filter(|&&seen| seen == line).count() < 2 => {
                        lines.push(line);
                        panics_at(line, &mut checker, checked.unwrap(), &data, input)?;
                    }
                    Err(_) => {}
                }
            }
            (results, panics) = (results + returning.len(), panics + lines.len());
            returns(&gpu, &kernel, &data, &returning)
        });
        wrong.extend(outcome.err().map(|why| format!("seed {seed}: {why}")));
    }
    println!(
        "{seeds:?} on {}: {results} results, {panics} panics",
        gpu.name()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(results + panics > 0);
}

fn data(rng: &mut Rng, [words, bytes, room]: [usize; 3]) -> Data {
    // As indices, the bytes are all in bounds, or a few are not.
    let limit = (words + rng.usize(..2)).clamp(1, 256);
    Data {
        x: (0..words).map(|_| rng.u32(..) >> rng.u32(..32)).collect(),
        z: (0..bytes).map(|_| rng.usize(..limit) as u8).collect(),
        room,
    }
}

fn input(rng: &mut Rng) -> Input {
    let mut any = || {
        let near = rng.i128(-1..=1);
        match rng.u32(..4) {
            0 => (1i128 << [7, 15, 31, 63, 127][rng.usize(..5)]).wrapping_add(near),
            1 => rng.i128(-3..=3),
            2 => rng.i128(..) >> rng.u32(..128),
            _ => rng.i128(..),
        }
    };
    let (p, q) = (any(), any());
    [rng.i128(0..24), rng.i128(0..70), rng.i128(0..6), p, q]
}

/// The thread's row of output, or the line at which it panics.
fn on_host(program: Program, data: &Data, input: Input) -> Result<[u32; ROW], u32> {
    thread_local!(static LINE: Cell<u32> = const { Cell::new(0) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location() {
            Some(at) if at.file() == file!() => print(panic),
            Some(at) if at.file().ends_with(".generated.rs") => LINE.set(at.line()),
            _ => LINE.set(0),
        }));
    });
    let ([a, b, c, p, q], mut row) = (input, [0; ROW]);
    let (y, small) = (&mut row[2..][..data.room], [a, b, c].map(|n| n as usize));
    let run = AssertUnwindSafe(|| program(&data.x, &data.z, y, small, [p, q]));
    let result = panic::catch_unwind(run).map_err(|_| LINE.get())?;
    row[..2].copy_from_slice(&[result as u32, (result >> 32) as u32]);
    Ok(row)
}

fn returns(
    gpu: &Gpu,
    kernel: &Kernel,
    data: &Data,
    cases: &[(Input, [u32; ROW])],
) -> Result<(), String> {
    if cases.is_empty() {
        return Ok(());
    }
    let run = || {
        let inputs: Vec<i128> = cases.iter().flat_map(|(input, _)| *input).collect();
        let (x, z) = (gpu.upload(&data.x)?, gpu.upload(&data.z)?);
        let (inputs, mut out) = (gpu.upload(&inputs)?, gpu.zeroed::<u32>(ROW * cases.len())?);
        let shape = Shape::new(1, cases.len() as u32);
        // SAFETY: each thread has an input and a row.
        unsafe { kernel.launch(shape, args![&x, &z, &inputs, &mut out, data.room]) }?;
        out.download()
    };
    // A fault leaves the device unusable, so no later program could be judged.
    let rows = run().unwrap_or_else(|error| panic!("{kernel:?}: {error}"));
    let mut pairs = cases.iter().zip(rows.chunks(ROW));
    match pairs.find(|((_, expected), found)| expected != found) {
        Some(((input, expected), found)) => Err(format!(
            "with {} words and {input:?}, it gives {found:?} for {expected:?}",
            data.x.len()
        )),
        None => Ok(()),
    }
}

/// A `line` of 0 is one in `core`, and is not compared.
fn panics_at(
    line: u32,
    device: &mut Device,
    kernel: &emulator::Kernel,
    data: &Data,
    input: Input,
) -> Result<(), String> {
    let contents: [&[u8]; 4] = [
        bytemuck::cast_slice(&data.x),
        &data.z,
        bytemuck::cast_slice(&input),
        &[0; 4 * ROW],
    ];
    let [x, z, inputs, out] = contents.map(|bytes| match bytes.len() {
        // Where an empty Rust slice points.
        0 => 4,
        length => {
            let address = device.allocate(length as u64).unwrap();
            device.write(address, bytes).unwrap();
            address
        }
    });
    let [words, bytes, room] = [data.x.len(), data.z.len(), data.room].map(|n| n as u64);
    let parameters = [x, words, z, bytes, inputs, out, room];
    let shape = emulator::Shape::linear(1, 1);
    let outcome = match device.launch(kernel, shape, bytemuck::cast_slice(&parameters)) {
        Err(emulator::Error::Finding(finding)) => {
            let is_panic = matches!(finding.fault, Fault::Trap | Fault::Assertion);
            let found = finding.site.source.as_ref().map(|source| source.line);
            if is_panic && (line == 0 || found == Some(line)) {
                return Ok(());
            }
            finding.to_string()
        }
        Err(error) => error.to_string(),
        Ok(_) => "it returns".to_owned(),
    };
    Err(format!(
        "with {words} words and {input:?}, the host panics at line {line}, but: {outcome}"
    ))
}
