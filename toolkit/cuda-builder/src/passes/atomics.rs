//! Lowers atomic updates to PTX instructions that keep their ordering and scope.
//!
//! LLVM emits `fetch_add(AcqRel)` as a bare `atom.add`, which is relaxed and has device scope.
//! Loads, stores and fences it gets right. PTX has no atomics on a thread's own stack, none on
//! bytes, and only compare-and-swap on 16 bits, so those are built here too.

use crate::backend::Failure;
use crate::llvm::{Builder, Linkage, Module, Opcode, Ordering, Space, Value};

/// LLVM's numbers for the operations of `atomicrmw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Exchange,
    Add,
    Subtract,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    MaxUnsigned,
    MinUnsigned,
    AddFloat,
    /// `cmpxchg`, which is an instruction of its own.
    CompareAndSwap = 100,
}

use Operation::*;

/// All that decides an update's code.
struct Update {
    operation: Operation,
    /// The operands' IR type, and its width.
    ty: String,
    bits: u64,
    ordering: Ordering,
    scope: &'static str,
    space: Space,
    on_stack: bool,
}

pub(crate) fn run(module: Module) -> Result<(), Failure> {
    // `compiler_fence` has held the optimiser back, and the code generator would abort on it.
    let own_thread = Value::scope_id("singlethread");
    let is_spent = |one: &Value| one.is(Opcode::FENCE) && one.scope() == own_thread;
    (module.instructions().into_iter().filter(is_spent)).for_each(Value::erase);

    // Each link into `module` reads all of it, so the helpers are gathered first.
    let (helpers, mut updates) = (Module::from_ir("")?, Vec::new());
    for instruction in module
        .instructions()
        .into_iter()
        .filter(|one| one.is(Opcode::ATOMIC_RMW) || one.is(Opcode::CMPXCHG))
    {
        let update = Update::of(module, instruction)
            .ok_or_else(|| format!("unsupported atomic: {}", instruction.to_ir()))?;
        let name = update.name();
        if helpers.find(&name).is_none() {
            helpers.link(Module::from_ir(&update.helper())?)?;
        }
        updates.push((instruction, name));
    }
    if !updates.is_empty() {
        module.link(helpers)?;
    }
    for (instruction, name) in updates {
        let helper = module.find(&name).ok_or_else(|| format!("lost `{name}`"))?;
        helper.set_linkage(Linkage::INTERNAL);
        // A compare-and-swap has the expected value before the new one; the rest have one operand.
        let operands: Vec<Value> = instruction.operands().collect();
        let arguments = [operands[0], operands[1], operands[operands.len() - 1]];
        instruction.replace(Builder::before(instruction).call(helper, &arguments));
    }
    Ok(())
}

impl Update {
    fn of(module: Module, instruction: Value) -> Option<Self> {
        let (operation, ordering) = if instruction.is(Opcode::CMPXCHG) {
            let ordering = match (
                instruction.success_ordering(),
                instruction.failure_ordering(),
            ) {
                (Ordering::RELEASE, Ordering::ACQUIRE) => Ordering::ACQ_REL,
                (success, failure) => Ordering(success.0.max(failure.0)),
            };
            (CompareAndSwap, ordering)
        } else {
            let all = [
                Exchange,
                Add,
                Subtract,
                And,
                Nand,
                Or,
                Xor,
                Max,
                Min,
                MaxUnsigned,
                MinUnsigned,
                AddFloat,
            ];
            (
                *all.get(instruction.rmw_operation() as usize)?,
                instruction.ordering(),
            )
        };
        let (pointer, ty) = (instruction.operand(0), instruction.operand(1).ty());
        let scopes = [("block", "cta"), ("device", "gpu")];
        let scope = scopes
            .iter()
            .find(|(name, _)| Value::scope_id(name) == instruction.scope())
            .map_or("sys", |scope| scope.1);
        let space = pointer.ty().space()?;
        Some(Self {
            operation,
            ty: ty.poison().to_ir().trim_end_matches(" poison").to_owned(),
            bits: 8 * module.size_of(ty),
            ordering,
            scope,
            space,
            on_stack: space == Space::LOCAL || pointer.base().is(Opcode::ALLOCA),
        })
    }

    fn name(&self) -> String {
        let Self {
            operation,
            ty,
            ordering,
            scope,
            space,
            on_stack,
            ..
        } = self;
        format!(
            "atomic.{operation:?}.{ty}.{}.{scope}.{}.{on_stack}",
            ordering.0, space.0
        )
    }

    fn pointer(&self) -> String {
        format!("ptr addrspace({})", self.space.0)
    }

    /// A function of `%p`, `%expected` and `%v` that returns what the instruction does.
    fn helper(&self) -> String {
        let (ty, pointer) = (&self.ty, self.pointer());
        let result = if self.operation == CompareAndSwap {
            format!("{{ {ty}, i1 }}")
        } else {
            ty.clone()
        };
        let finish = |old: &str| match self.operation {
            CompareAndSwap => format!(
                "{old}.same = icmp eq {ty} {old}, %expected
                 {old}.half = insertvalue {result} poison, {ty} {old}, 0
                 {old}.pair = insertvalue {result} {old}.half, i1 {old}.same, 1
                 ret {result} {old}.pair"
            ),
            _ => format!("ret {ty} {old}"),
        };
        let private = format!(
            "%mine = load {ty}, {pointer} %p\n{}\nstore {ty} %mine.new, {pointer} %p\n{}",
            self.compute("%mine"),
            finish("%mine")
        );
        let public = format!("{}\n{}", self.atomic(), finish("%old"));
        let body = match self.space {
            _ if self.on_stack => private,
            Space::GENERIC => format!(
                "%local = call i1 @llvm.nvvm.isspacep.local(ptr %p)
                 br i1 %local, label %private, label %public
                 private:\n{private}\npublic:\n{public}"
            ),
            _ => format!("br label %public\npublic:\n{public}"),
        };
        format!(
            "define {result} @\"{}\"({pointer} %p, {ty} %expected, {ty} %v) alwaysinline nounwind {{\n{body}\n}}",
            self.name()
        )
    }

    /// Computes `<old>.new` from `old`.
    fn compute(&self, old: &str) -> String {
        let ty = &self.ty;
        let binary = |name: &str| format!("{old}.new = {name} {ty} {old}, %v");
        let choose = |predicate: &str, other: &str| {
            format!(
                "{old}.take = icmp {predicate} {ty} {other}, {old}\n{old}.new = select i1 {old}.take, {ty} %v, {ty} {old}"
            )
        };
        match self.operation {
            Exchange => format!("{old}.new = freeze {ty} %v"),
            Add => binary("add"),
            Subtract => binary("sub"),
            And => binary("and"),
            Nand => format!("{old}.and = and {ty} {old}, %v\n{old}.new = xor {ty} {old}.and, -1"),
            Or => binary("or"),
            Xor => binary("xor"),
            Max => choose("sgt", "%v"),
            Min => choose("slt", "%v"),
            MaxUnsigned => choose("ugt", "%v"),
            MinUnsigned => choose("ult", "%v"),
            AddFloat => binary("fadd"),
            CompareAndSwap => choose("eq", "%expected"),
        }
    }

    /// Does the update atomically, and leaves the value that was there in `%old`.
    fn atomic(&self) -> String {
        let (ty, bits) = (&self.ty, self.bits);
        let single = |instruction: &str| {
            format!("%old = {}", self.atom(instruction, ty, bits, "%p", &["%v"]))
        };
        match self.operation {
            CompareAndSwap if bits >= 16 => format!(
                "%old = {}",
                self.atom("cas.b", ty, bits, "%p", &["%expected", "%v"])
            ),
            _ if bits < 32 => self.retry(),
            Exchange => single("exch.b"),
            Add => single("add.u"),
            Subtract => format!(
                "%minus = sub {ty} 0, %v\n%old = {}",
                self.atom("add.u", ty, bits, "%p", &["%minus"])
            ),
            And => single("and.b"),
            Or => single("or.b"),
            Xor => single("xor.b"),
            Max => single("max.s"),
            Min => single("min.s"),
            MaxUnsigned => single("max.u"),
            MinUnsigned => single("min.u"),
            AddFloat => single("add.f"),
            Nand | CompareAndSwap => self.retry(),
        }
    }

    /// The same, as a loop of compare-and-swap on the smallest word that holds the value.
    fn retry(&self) -> String {
        let (ty, pointer, bits) = (&self.ty, self.pointer(), self.bits.max(16));
        let word = format!("i{bits}");
        let (narrow, widen, mask) = if self.bits == 8 {
            ("trunc", "zext", 1)
        } else {
            ("bitcast", "bitcast", 0)
        };
        format!(
            "%address = ptrtoint {pointer} %p to {word}
             %byte = and {word} %address, {mask}
             %back = sub {word} 0, %byte
             %q = getelementptr i8, {pointer} %p, {word} %back
             %shift = shl {word} %byte, 3
             br label %retry
             retry:
             %guess = phi {word} [ 0, %public ], [ %seen, %retry ]
             %down = lshr {word} %guess, %shift
             %old = {narrow} {word} %down to {ty}
             {}
             %change = xor {ty} %old, %old.new
             %wide = {widen} {ty} %change to {word}
             %placed = shl {word} %wide, %shift
             %wanted = xor {word} %guess, %placed
             %seen = {}
             %swapped = icmp eq {word} %seen, %guess
             br i1 %swapped, label %done, label %retry
             done:",
            self.compute("%old"),
            self.atom("cas.b", &word, bits, "%q", &["%guess", "%wanted"])
        )
    }

    /// A call of one `atom` instruction.
    fn atom(
        &self,
        instruction: &str,
        ty: &str,
        bits: u64,
        address: &str,
        operands: &[&str],
    ) -> String {
        let scope = self.scope;
        let (fence, ordering) = match self.ordering {
            Ordering::RELAXED => (String::new(), "relaxed"),
            Ordering::ACQUIRE => (String::new(), "acquire"),
            Ordering::RELEASE => (String::new(), "release"),
            Ordering::ACQ_REL => (String::new(), "acq_rel"),
            _ => (format!("fence.sc.{scope}; "), "acq_rel"),
        };
        let (space, address_register) = match self.space {
            Space::GLOBAL => (".global", "l"),
            Space::SHARED => (".shared", "r"),
            _ => ("", "l"),
        };
        let register = match bits {
            16 => "h",
            32 => "r",
            _ => "l",
        };
        let each = |write: &dyn Fn(usize, &str) -> String| -> String {
            operands
                .iter()
                .enumerate()
                .map(|(i, name)| write(i, name))
                .collect()
        };
        format!(
            "call {ty} asm sideeffect \"{fence}atom.{ordering}.{scope}{space}.{instruction}{bits} $0, [$1]{};\", \
             \"={register},{address_register}{},~{{memory}}\"({} {address}{})",
            each(&|i, _| format!(", ${}", i + 2)),
            each(&|_, _| format!(",{register}")),
            self.pointer(),
            each(&|_, name| format!(", {ty} {name}")),
        )
    }
}
