//! Making instructions.

use std::ffi::{c_char, c_void};

use super::bind::context;
use super::{Block, Opcode, Ordering, Predicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// A place at which new instructions are inserted.
pub(crate) struct Builder(*const c_void);

impl Builder {
    pub(crate) fn at_end(block: Block) -> Self {
        let builder = Self(call!(LLVMCreateBuilderInContext(context()) -> *const c_void));
        call!(LLVMPositionBuilderAtEnd(builder.0, block));
        builder
    }

    /// New instructions take the source line of `instruction`.
    pub(crate) fn before(instruction: Value) -> Self {
        let builder = Self::at_end(instruction.block());
        call!(LLVMPositionBuilderBefore(builder.0, instruction));
        builder.take_line_of(instruction);
        builder
    }

    pub(crate) fn take_line_of(&self, instruction: Value) {
        call!(LLVMSetCurrentDebugLocation2(self.0, instruction.location()));
    }

    /// Moves an existing instruction here.
    pub(crate) fn adopt(&self, instruction: Value) {
        let (name, location) = (
            super::bind::c_string(&instruction.name()),
            instruction.location(),
        );
        call!(LLVMInstructionRemoveFromParent(instruction));
        call!(LLVMInsertIntoBuilderWithName(
            self.0,
            instruction,
            name.as_ptr()
        ));
        instruction.set_location(location);
    }

    /// Inserts a copy of an instruction, with the same operands.
    pub(crate) fn copy(&self, instruction: Value) -> Value {
        let copy = call!(LLVMInstructionClone(instruction) -> Value);
        call!(LLVMInsertIntoBuilder(self.0, copy));
        copy.set_location(instruction.location());
        copy
    }

    pub(crate) fn alloca(&self, bytes: u64, alignment: u32) -> Value {
        let slot = call!(LLVMBuildAlloca(self.0, Type::int(8).array(bytes), UNNAMED) -> Value);
        slot.set_alignment(alignment);
        slot
    }

    pub(crate) fn load(&self, ty: Type, pointer: Value, alignment: u32) -> Value {
        let load = call!(LLVMBuildLoad2(self.0, ty, pointer, UNNAMED) -> Value);
        load.set_alignment(alignment);
        load
    }

    pub(crate) fn store(&self, value: Value, pointer: Value, alignment: u32) -> Value {
        let store = call!(LLVMBuildStore(self.0, value, pointer) -> Value);
        store.set_alignment(alignment);
        store
    }

    /// `pointer` plus `bytes`, wrapping.
    pub(crate) fn offset(&self, pointer: Value, bytes: Value) -> Value {
        call!(LLVMBuildGEP2(self.0, Type::int(8), pointer, &raw const bytes, 1u32, UNNAMED) -> Value)
    }

    pub(crate) fn not(&self, value: Value) -> Value {
        call!(LLVMBuildNot(self.0, value, UNNAMED) -> Value)
    }

    /// Cuts an integer to the width of `to`, or extends its sign.
    pub(crate) fn resize(&self, value: Value, to: Type) -> Value {
        call!(LLVMBuildIntCast2(self.0, value, to, 1i32, UNNAMED) -> Value)
    }

    pub(crate) fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        call!(LLVMBuildBinOp(self.0, opcode, left, right, UNNAMED) -> Value)
    }

    pub(crate) fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        call!(LLVMBuildICmp(self.0, predicate, left, right, UNNAMED) -> Value)
    }

    pub(crate) fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        call!(LLVMBuildSelect(self.0, condition, then, otherwise, UNNAMED) -> Value)
    }

    /// Does nothing if `value` has the type already.
    pub(crate) fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        call!(LLVMBuildCast(self.0, opcode, value, to, UNNAMED) -> Value)
    }

    pub(crate) fn freeze(&self, value: Value) -> Value {
        call!(LLVMBuildFreeze(self.0, value, UNNAMED) -> Value)
    }

    pub(crate) fn extract(&self, aggregate: Value, index: u32) -> Value {
        call!(LLVMBuildExtractValue(self.0, aggregate, index, UNNAMED) -> Value)
    }

    pub(crate) fn phi(&self, ty: Type) -> Value {
        call!(LLVMBuildPhi(self.0, ty, UNNAMED) -> Value)
    }

    pub(crate) fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let call = self.call_as(function.value_type(), function, arguments);
        call!(LLVMSetInstructionCallConv(
            call,
            function.calling_convention()
        ));
        call
    }

    pub(crate) fn call_as(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        call!(LLVMBuildCall2(self.0, ty, callee, arguments.as_ptr(), arguments.len() as u32, UNNAMED) -> Value)
    }

    pub(crate) fn fence(&self, ordering: Ordering, scope: u32) -> Value {
        call!(LLVMBuildFenceSyncScope(self.0, ordering, scope, UNNAMED) -> Value)
    }

    pub(crate) fn atomic_rmw(
        &self,
        operation: u32,
        pointer: Value,
        value: Value,
        ordering: Ordering,
        scope: u32,
    ) -> Value {
        call!(LLVMBuildAtomicRMWSyncScope(self.0, operation, pointer, value, ordering, scope) -> Value)
    }

    pub(crate) fn compare_exchange(
        &self,
        pointer: Value,
        expected: Value,
        new: Value,
        orderings: [Ordering; 2],
        scope: u32,
    ) -> Value {
        call!(LLVMBuildAtomicCmpXchgSyncScope(self.0, pointer, expected, new, orderings[0], orderings[1], scope) -> Value)
    }

    pub(crate) fn jump(&self, to: Block) -> Value {
        call!(LLVMBuildBr(self.0, to) -> Value)
    }

    pub(crate) fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        call!(LLVMBuildCondBr(self.0, condition, then, otherwise) -> Value)
    }

    pub(crate) fn return_void(&self) {
        call!(LLVMBuildRetVoid(self.0) -> Value);
    }

    pub(crate) fn return_value(&self, value: Value) {
        call!(LLVMBuildRet(self.0, value) -> Value);
    }

    pub(crate) fn unreachable(&self) {
        call!(LLVMBuildUnreachable(self.0) -> Value);
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        call!(LLVMDisposeBuilder(self.0));
    }
}
