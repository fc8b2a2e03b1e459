//! Attributes of functions, parameters and calls.

use super::bind::{borrowed_text, context};
use super::{Type, Value};

handles! {
    /// One attribute, with its value if it has one.
    Attribute;
}

constants! {
    /// What an attribute is about.
    Place { FUNCTION = 0xffff_ffff }
}

impl Place {
    pub(crate) const RESULT: Self = Self(0);

    pub(crate) fn param(index: usize) -> Self {
        Self(index as u32 + 1)
    }
}

fn kind(name: &str) -> u32 {
    call!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()) -> u32)
}

impl Attribute {
    methods! {
        value = LLVMGetEnumAttributeValue() -> u64;
    }

    pub(crate) fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    pub(crate) fn number(name: &str, value: u64) -> Self {
        call!(LLVMCreateEnumAttribute(context(), kind(name), value) -> Self)
    }

    pub(crate) fn typed(name: &str, ty: Type) -> Self {
        call!(LLVMCreateTypeAttribute(context(), kind(name), ty) -> Self)
    }

    /// Says that an `i64` is below `end`.
    pub(crate) fn below(bits: u32, end: u64) -> Self {
        call!(LLVMCreateConstantRangeAttribute(context(), kind("range"), bits, [0u64].as_ptr(), [end].as_ptr()) -> Self)
    }

    pub(crate) fn text(key: &str, value: &str) -> Self {
        call!(LLVMCreateStringAttribute(context(), key.as_ptr(), key.len() as u32, value.as_ptr(), value.len() as u32) -> Self)
    }
}

/// Functions and call instructions.
impl Value {
    pub(crate) fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        match self.is_function() {
            true => {
                call!(LLVMGetEnumAttributeAtIndex(self, place, kind(name)) -> Option<Attribute>)
            }
            false => {
                call!(LLVMGetCallSiteEnumAttribute(self, place, kind(name)) -> Option<Attribute>)
            }
        }
    }

    /// Whether the function or call itself has the attribute.
    pub(crate) fn has(self, name: &str) -> bool {
        self.attribute(Place::FUNCTION, name).is_some()
    }

    /// Whether this function has the attribute that has `key`.
    pub(crate) fn has_text(self, key: &str) -> bool {
        call!(LLVMGetStringAttributeAtIndex(self, Place::FUNCTION, key.as_ptr(), key.len() as u32) -> usize)
            != 0
    }

    /// The number that this function has under `key`.
    pub(crate) fn text_number(self, place: Place, key: &str) -> Option<u64> {
        let found = call!(LLVMGetStringAttributeAtIndex(self, place, key.as_ptr(), key.len() as u32) -> Option<Attribute>)?;
        let text = borrowed_text(
            |length: *mut u32| call!(LLVMGetStringAttributeValue(found, length) -> *const u8),
        );
        text.parse().ok()
    }

    /// The text of this call's attribute that has `key`, or none.
    pub(crate) fn call_text(self, key: &str) -> String {
        let found = call!(LLVMGetCallSiteStringAttribute(self, Place::FUNCTION, key.as_ptr(), key.len() as u32) -> Option<Attribute>);
        found.map_or(String::new(), |found| {
            borrowed_text(
                |length: *mut u32| call!(LLVMGetStringAttributeValue(found, length) -> *const u8),
            )
        })
    }

    pub(crate) fn add_attribute(self, place: Place, attribute: Attribute) {
        match self.is_function() {
            true => call!(LLVMAddAttributeAtIndex(self, place, attribute)),
            false => call!(LLVMAddCallSiteAttribute(self, place, attribute)),
        }
    }

    pub(crate) fn remove_attribute(self, place: Place, name: &str) {
        match self.is_function() {
            true => call!(LLVMRemoveEnumAttributeAtIndex(self, place, kind(name))),
            false => call!(LLVMRemoveCallSiteEnumAttribute(self, place, kind(name))),
        }
    }

    /// Makes the optimiser inline this function wherever it is called.
    pub(crate) fn force_inline(self) {
        for site in self.calls().into_iter().chain([self]) {
            site.remove_attribute(Place::FUNCTION, "noinline");
        }
        self.add_attribute(Place::FUNCTION, Attribute::flag("alwaysinline"));
    }
}
