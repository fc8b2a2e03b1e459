//! A function's basic blocks, and an order for them in which divergent lanes meet again.
//!
//! A warp runs its lanes at the lowest position first. That reconverges them if every block comes
//! after those that lead to it, and every loop is in one piece before its exits.

use std::ops::Range;

use warpsmith_ptx::tree::{Base, Function, Instruction, Label, Operand};

use super::graph::Graph;
use super::invalid;
use crate::Error;

/// Loops deeper than this are left in the order of discovery, which bounds the time taken.
const MAX_DEPTH: usize = 32;

pub(super) struct Block {
    pub(super) instructions: Range<usize>,
    pub(super) end: End,
}

/// How a block ends. In all but `Stop` and `Fall`, that is by its last instruction.
pub(super) enum End {
    /// With `ret`, `exit`, `trap`, or the end of the function.
    Stop,
    Fall(u32),
    Branch {
        taken: u32,
        other: u32,
    },
    Table {
        targets: Vec<u32>,
        other: u32,
    },
    /// A branch that has the instruction `trap` on one side. Trapping in place keeps the branch's
    /// line for a trap that has lost its own.
    Check {
        trap: usize,
        when_taken: bool,
        other: u32,
    },
}

/// One position in the layout.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Block(u32),
    /// A jump back to this loop header. Lanes that end an iteration early wait here for the rest.
    Latch(u32),
}

pub(super) struct Flow {
    /// The last is empty, and stands for the end of the function.
    pub(super) blocks: Vec<Block>,
    pub(super) predecessors: Vec<Vec<u32>>,
    pub(super) order: Vec<Place>,
    /// The header of each block's innermost loop.
    loops: Vec<Option<u32>>,
}

impl Flow {
    pub(super) fn new(function: &Function, code: &[Instruction]) -> Result<Self, Error> {
        let blocks = split(function, code)?;
        let edges: Vec<Vec<u32>> = blocks.iter().map(|block| block.end.successors()).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, successors) in (0..).zip(&edges) {
            for &to in successors {
                predecessors[to as usize].push(from);
            }
        }
        let mut layout = Layout {
            graph: Graph::new(&edges),
            edges: &edges,
            order: Vec::new(),
            loops: vec![None; blocks.len()],
        };
        let all: Vec<u32> = (0..blocks.len() as u32).collect();
        layout.place(&all, &[0], 0);
        Ok(Self {
            blocks,
            predecessors,
            order: layout.order,
            loops: layout.loops,
        })
    }

    /// Whether `block` is one arm of a branch, where no lanes wait for others to join them.
    pub(super) fn is_arm(&self, block: usize) -> bool {
        matches!(self.predecessors[block][..], [only] if self.loops[only as usize] == self.loops[block])
    }
}

impl End {
    /// The block that follows in the text comes last, which puts it first in the layout.
    fn successors(&self) -> Vec<u32> {
        match self {
            End::Stop => Vec::new(),
            End::Fall(other) | End::Check { other, .. } => vec![*other],
            End::Branch { taken, other } if taken == other => vec![*taken],
            End::Branch { taken, other } => vec![*taken, *other],
            End::Table { targets, other } => targets.iter().chain([other]).copied().collect(),
        }
    }
}

struct Layout<'a> {
    graph: Graph<'a>,
    edges: &'a [Vec<u32>],
    order: Vec<Place>,
    loops: Vec<Option<u32>>,
}

impl Layout<'_> {
    fn place(&mut self, members: &[u32], roots: &[u32], depth: usize) {
        for component in self.graph.components(members, roots).into_iter().rev() {
            if self.graph.is_cycle(&component) {
                for &block in &component {
                    self.loops[block as usize] = Some(component[0]);
                }
            }
            if component.len() == 1 || depth == MAX_DEPTH {
                self.order.extend(component.into_iter().map(Place::Block));
                continue;
            }
            let (header, edges) = (component[0], self.edges);
            self.order.push(Place::Block(header));
            self.place(&component[1..], &edges[header as usize], depth + 1);
            let last = self.order.last().copied();
            let returns_early = |&block: &u32| {
                Some(Place::Block(block)) != last && edges[block as usize].contains(&header)
            };
            if component.iter().any(returns_early) {
                self.order.push(Place::Latch(header));
            }
        }
    }
}

/// The instructions that a `bra` or `brx` can go to.
fn targets<'a>(function: &'a Function, instruction: &Instruction) -> Result<&'a [usize], Error> {
    match (instruction.opcode(), &instruction.operands[..]) {
        ("bra", [Operand::Label(label)]) if let Label::Code(at) = &function[*label] => {
            Ok(std::slice::from_ref(at))
        }
        ("brx", [_, Operand::Label(label)])
            if let Label::BranchTargets(all) = &function[*label] =>
        {
            Ok(all)
        }
        ("bra" | "brx", _) => Err(invalid(
            instruction,
            "its target is not a label of its kind",
        )),
        _ => Ok(&[]),
    }
}

/// Whether `store` is of the kind that the builder puts before every trap, to guide NVIDIA's
/// assembler. Nothing can read it afterwards, and running it would make each kernel with a bounds
/// check go in rounds.
pub(super) fn is_guide(store: &Instruction) -> bool {
    let is_variable = |base| matches!(base, Base::Symbol(_));
    store.mnemonic() == "st.volatile.global.b32"
        && matches!(store.operands[..], [Operand::Address(to), Operand::Int(_)] if is_variable(to.base) && to.offset == 0)
}

fn stops(instruction: &Instruction) -> bool {
    instruction.guard.is_none() && matches!(instruction.opcode(), "ret" | "exit" | "trap")
}

fn split(function: &Function, code: &[Instruction]) -> Result<Vec<Block>, Error> {
    let mut starts = vec![0, code.len()];
    let mut edges = 0;
    for (at, instruction) in code.iter().enumerate() {
        let targets = targets(function, instruction)?;
        edges += targets.len();
        if edges > super::MAX_STEPS {
            return Err(invalid(instruction, "the function has too many branches"));
        }
        starts.extend(targets);
        if stops(instruction) || matches!(instruction.opcode(), "bra" | "brx") {
            starts.push(at + 1);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |at: usize| starts.partition_point(|&start| start < at) as u32;
    let trap = |at: usize| {
        let unguarded = |at: usize| code.get(at).filter(|found| found.guard.is_none());
        let at = match unguarded(at).map(|found| targets(function, found)) {
            Some(Ok([target])) if code[at].opcode() == "bra" => *target,
            _ => at,
        };
        let at = at + usize::from(code.get(at).is_some_and(is_guide));
        (unguarded(at)?.mnemonic() == "trap").then_some(at)
    };

    let mut blocks = Vec::with_capacity(starts.len());
    for pair in starts.windows(2) {
        let (last, next) = (&code[pair[1] - 1], pair[1]);
        let end = match (last.opcode(), targets(function, last)?) {
            ("bra", &[target]) if last.guard.is_none() => End::Branch {
                taken: block(target),
                other: block(target),
            },
            ("bra", &[target]) => match (trap(target), trap(next)) {
                (Some(trap), _) => End::Check {
                    trap,
                    when_taken: true,
                    other: block(next),
                },
                (None, Some(trap)) => End::Check {
                    trap,
                    when_taken: false,
                    other: block(target),
                },
                (None, None) => End::Branch {
                    taken: block(target),
                    other: block(next),
                },
            },
            ("brx", all) => End::Table {
                targets: all.iter().map(|&target| block(target)).collect(),
                other: block(next),
            },
            _ if stops(last) => End::Stop,
            _ => End::Fall(block(next)),
        };
        let instructions = pair[0]..pair[1];
        blocks.push(Block { instructions, end });
    }
    blocks.push(Block {
        instructions: code.len()..code.len(),
        end: End::Stop,
    });
    Ok(blocks)
}
