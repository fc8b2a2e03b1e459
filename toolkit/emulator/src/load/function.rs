//! Decodes one function, block by block.

use std::ops::Range;

use warpsmith_ptx::tree::{self, FunctionKind, Instruction, Parameter, Symbol};

use super::flow::{End, Flow, Place, is_guide};
use super::operands::Decoder;
use super::variables::{Home, Variables, readable};
use super::{Context, MAX_STEPS, Traits, calls, frame, invalid, rows};
use crate::Error;
use crate::alu::Type;
use crate::program::{Function, Op, Pc, Program, Role, Slot, System};

type Source = Option<(u32, u32, u32)>;

/// The driver's functions, with the words of their parameters and results.
const SYSTEM: [(&str, System, &[u32], &[u32]); 4] = [
    ("vprintf", System::Print, &[2, 2], &[1]),
    ("__assertfail", System::AssertFail, &[2, 2, 1, 2, 2], &[]),
    ("malloc", System::Malloc, &[2], &[2]),
    ("free", System::Free, &[2], &[]),
];

/// Whether a call of `function` has anything to run.
pub(super) fn is_callable(function: &tree::Function) -> bool {
    let supplied = SYSTEM.iter().any(|row| row.0 == function.name);
    function.kind == FunctionKind::Device && (function.body.is_some() || supplied)
}

/// Adds function `id` to `program`. Gives what it does, and where a kernel's parameters lie.
pub(super) fn decode(
    context: &Context,
    id: u32,
    variables: &mut Variables,
    program: &mut Program,
) -> Result<(Traits, Vec<Range<usize>>), Error> {
    let function = &context.module.functions[id as usize];
    let error = |problem: &str| Error::Module {
        line: function.line,
        message: format!("`{}` {problem}", function.name),
    };
    if function.body.is_none() && !is_callable(function) {
        if context.calls.is_addressable(id) {
            return Err(error("is not defined, and the emulator does not supply it"));
        }
        return Ok(Default::default());
    }
    if let Some(register) = function.registers.iter().find(|found| found.ty.size() > 8) {
        let name = &register.name;
        return Err(error(&format!(
            "has the 128-bit register `{name}`, which the emulator lacks"
        )));
    }

    let code = calls::code(function);
    let locals = frame::lay_out(function, code, variables)?;
    for (local, &home) in function.locals.iter().zip(&locals.homes) {
        variables.initialise(&local.variable, home, |symbol| match symbol {
            Symbol::Variable(other) => Some(context.homes[other.index()]),
            Symbol::Local(other) => Some(locals.homes[other.index()]),
            Symbol::Function(_) => None,
        })?;
    }
    let flow = Flow::new(function, code)?;
    let rows = rows::assign(function, code, &flow);
    let slots = |all: &[Parameter]| -> Vec<Slot> {
        let slot = |parameter: &Parameter| match *parameter {
            Parameter::Register(register) => Some(Slot::Value(rows.values[register.index()])),
            Parameter::Memory(local) => match locals.homes[local.index()] {
                Home::Frame(offset) => {
                    let size = function[local].variable.size as u32;
                    Some(Slot::Frame { offset, size })
                }
                _ => None,
            },
        };
        all.iter().filter_map(slot).collect()
    };
    let (parameters, results) = (slots(&function.params), slots(&function.returns));

    let start = program.steps.len() as Pc;
    let mut decoder = Decoder::new(context, id, &locals.homes, &rows, program);
    let system = SYSTEM.iter().find(|row| row.0 == function.name);
    let entry = match system.filter(|_| function.body.is_none()) {
        Some(&(_, system, takes, gives)) => {
            let fits = |slots: &[Slot], words: &[u32]| {
                (slots.iter().map(|slot| slot.words())).eq(words.iter().copied())
            };
            if !fits(&parameters, takes) || !fits(&results, gives) {
                return Err(error("is declared with the wrong parameters"));
            }
            decoder.traits.ordered = system != System::AssertFail;
            decoder.traits.allocates = matches!(system, System::Malloc | System::Free);
            decoder.emit(Op::System(system), None);
            decoder.emit(Op::Return, None);
            start
        }
        None => emit_blocks(&mut decoder, code, &flow)?,
    };
    let (fills, frame_rows, total, mut traits) = decoder.finish();
    let doomed = context.doom.awaits(id);
    traits.ordered &= !doomed;
    if program.steps.len() > MAX_STEPS {
        return Err(error(
            "takes the module past the emulator's 16 million instructions",
        ));
    }
    program.functions[id as usize] = Function {
        name: readable(&function.name),
        entry,
        addressable: is_callable(function) && context.calls.is_addressable(id),
        doomed,
        parameters,
        results,
        data_rows: rows.data,
        variable_rows: rows.total,
        rows: total,
        fills,
        frame_rows,
        undefined: rows.undefined,
        frame: locals.frame,
    };
    Ok((traits, locals.parameters))
}

fn own_source(instruction: &Instruction) -> Source {
    let at = instruction.location.filter(|at| at.line != 0)?;
    Some((at.file, at.line, at.column))
}

/// Each instruction's line. One that the optimiser left without takes a neighbour's, from its own
/// block if it can.
fn sources(code: &[Instruction], flow: &Flow) -> Vec<Source> {
    let (mut sources, mut latest) = (Vec::with_capacity(code.len()), None);
    for block in &flow.blocks {
        let instructions = &code[block.instructions.clone()];
        latest = instructions.iter().find_map(own_source).or(latest);
        for instruction in instructions {
            latest = own_source(instruction).or(latest);
            sources.push(latest);
        }
    }
    sources
}

/// Emits the blocks in the flow's order, and gives the position of the first in the text.
fn emit_blocks(decoder: &mut Decoder, code: &[Instruction], flow: &Flow) -> Result<Pc, Error> {
    let sources = sources(code, flow);
    let first = decoder.program.steps.len();
    let mut spans = vec![0..0; flow.blocks.len()];
    let mut latches = vec![None; flow.blocks.len()];
    // Until every block has its place, jumps hold the numbers of blocks.
    for (position, &place) in flow.order.iter().enumerate() {
        let start = decoder.program.steps.len() as Pc;
        let index = match place {
            Place::Block(index) => index as usize,
            Place::Latch(header) => {
                latches[header as usize] = Some(start);
                decoder.emit(Op::Jump(header), None);
                continue;
            }
        };
        let block = &flow.blocks[index];
        let mut range = block.instructions.clone();
        let last = match block.end {
            End::Stop | End::Fall(_) => None,
            _ => range.next_back(),
        };
        let (doom, end) = (&decoder.context.doom, range.end);
        let is_lost = |at: usize| {
            let mut later = (at + 1..end).map(|at| &code[at]);
            let is_step =
                |one: &&Instruction| matches!(one.opcode(), "call" | "trap" | "bar" | "barrier");
            is_guide(&code[at])
                && later
                    .find(is_step)
                    .is_some_and(|one| doom.ends_in_trap(one))
        };
        for at in range.filter(|&at| !is_lost(at)) {
            (decoder.line, decoder.source) = (code[at].line, sources[at]);
            (decoder.instruction(&code[at])).map_err(|problem| invalid(&code[at], problem))?;
        }
        spans[index] = start..decoder.program.steps.len() as Pc;
        if let Some(at) = last {
            (decoder.line, decoder.source) = (code[at].line, sources[at]);
            emit_branch(decoder, code, at, &block.end)
                .map_err(|problem| invalid(&code[at], problem))?;
        }
        match block.end {
            End::Fall(next) | End::Check { other: next, .. } | End::Table { other: next, .. }
                if flow.order.get(position + 1) != Some(&Place::Block(next)) =>
            {
                decoder.emit(Op::Jump(next), None);
            }
            End::Stop if block.instructions.is_empty() => decoder.emit_return(None),
            _ => {}
        }
    }

    for (pc, step) in (first as Pc..).zip(&mut decoder.program.steps[first..]) {
        let resolve = |target: &mut Pc| {
            let start = spans[*target as usize].start;
            let latch = latches[*target as usize].filter(|&latch| (start..latch).contains(&pc));
            *target = latch.unwrap_or(start);
        };
        match &mut step.op {
            Op::Branch { taken, other, lead } => {
                if flow.is_arm(*taken as usize) {
                    *lead = spans[*taken as usize].len() as u32;
                }
                resolve(taken);
                resolve(other);
            }
            Op::Jump(target) => resolve(target),
            Op::Table { targets, .. } => targets.iter_mut().for_each(resolve),
            _ => {}
        }
    }
    Ok(spans[0].start)
}

fn emit_branch(
    decoder: &mut Decoder,
    code: &[Instruction],
    at: usize,
    end: &End,
) -> Result<(), String> {
    let instruction = &code[at];
    if !matches!(
        instruction.mnemonic(),
        "bra" | "bra.uni" | "brx.idx" | "brx.idx.uni"
    ) {
        return Err("no such branch exists".into());
    }
    let mut guard = decoder.guard(instruction)?;
    let op = match *end {
        End::Branch { taken, other } => Op::Branch {
            taken,
            other,
            lead: 0,
        },
        End::Table { ref targets, .. } => Op::Table {
            index: (decoder.number(&instruction.operands[0], Type::U32, Some(Role::Branch))?).row,
            targets: targets[..].into(),
        },
        End::Check {
            trap, when_taken, ..
        } => {
            decoder.line = code[trap].line;
            decoder.source = own_source(&code[trap]).or(decoder.source);
            if let Some(guard) = guard.as_mut().filter(|_| !when_taken) {
                guard.flip = !guard.flip;
            }
            Op::Trap
        }
        End::Stop | End::Fall(_) => unreachable!("these blocks do not end with a branch"),
    };
    decoder.emit(op, guard);
    Ok(())
}
