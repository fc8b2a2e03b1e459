//! Why there is no device.

use std::fmt;

use crate::select::VARIABLE;
use crate::{Code, library};

/// Why there is no device to run on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unavailable {
    /// `libcuda.so.1` is not installed, or is only a toolkit's stub.
    NoDriver,
    /// The driver is installed, but does not load or start.
    #[non_exhaustive]
    BrokenDriver {
        /// What failed.
        reason: String,
        /// The code that it failed with.
        code: Code,
    },
    /// The driver works, and sees no card.
    NoCard,
    /// `WARPSMITH_DEVICE` has a value that means nothing.
    #[non_exhaustive]
    BadPreference {
        /// That value.
        value: String,
    },
    /// `WARPSMITH_DEVICE` asks for a card, and none can be used.
    #[non_exhaustive]
    CardRequired {
        /// The variable's value.
        value: String,
        /// Why none can.
        cause: Box<Unavailable>,
    },
    /// `WARPSMITH_DEVICE` gives an ordinal beyond the last card.
    #[non_exhaustive]
    NoSuchCard {
        /// That ordinal.
        ordinal: u32,
        /// How many cards there are.
        count: u32,
    },
    /// `WARPSMITH_DEVICE` asks for the emulator, which this build lacks.
    NoEmulator,
    /// The emulator presents several devices, and `CUDA_VISIBLE_DEVICES` names none of them.
    #[non_exhaustive]
    AllHidden {
        /// The variable's value.
        value: String,
        /// How many devices it hides.
        count: u32,
    },
    /// One of the emulator's variables or options has a value that it cannot take.
    #[non_exhaustive]
    BadSetting {
        /// The variable or option.
        name: &'static str,
        /// Its value.
        value: String,
        /// The values that it can take.
        allowed: String,
    },
}

impl Unavailable {
    /// The code that `cuInit` fails with.
    pub fn code(&self) -> Code {
        match self {
            Self::NoDriver | Self::NoCard | Self::NoEmulator | Self::AllHidden { .. } => {
                Code::NO_DEVICE
            }
            Self::BrokenDriver { code, .. } => *code,
            Self::BadPreference { .. } | Self::BadSetting { .. } => Code::INVALID_VALUE,
            Self::CardRequired { cause, .. } => cause.code(),
            Self::NoSuchCard { .. } => Code::INVALID_DEVICE,
        }
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver => write!(
                f,
                "no NVIDIA driver is installed: `{}` is missing, or is only a stub\n\
                 help: kernels need an NVIDIA card and its driver; start a container with \
                 `--gpus all`",
                library::NAME
            ),
            Self::BrokenDriver { reason, .. } => write!(
                f,
                "the NVIDIA driver is installed but does not work: {reason}\n\
                 help: see what `nvidia-smi` says; after a driver update, reboot"
            ),
            Self::NoCard => write!(
                f,
                "the NVIDIA driver sees no card\n\
                 help: see what `nvidia-smi` lists, and whether `CUDA_VISIBLE_DEVICES` hides it"
            ),
            Self::BadPreference { value } => write!(
                f,
                "`{VARIABLE}` is `{value}`, which names no device\n\
                 help: use `auto`, `gpu`, `emulator`, or a card's ordinal such as `0`"
            ),
            Self::CardRequired { value, cause } => {
                write!(f, "`{VARIABLE}={value}` asks for a card, but {cause}")
            }
            Self::NoSuchCard { ordinal, count } => write!(
                f,
                "`{VARIABLE}={ordinal}` asks for card {ordinal}, and the driver sees {count}\n\
                 help: ordinals start at 0, and count only what `CUDA_VISIBLE_DEVICES` shows"
            ),
            Self::NoEmulator => write!(
                f,
                "`{VARIABLE}=emulator` asks for the emulator, and this build has none\n\
                 help: turn on the feature `emulator`, or unset the variable to run on a card"
            ),
            Self::AllHidden { value, count } => write!(
                f,
                "`CUDA_VISIBLE_DEVICES` is `{value}`, which hides all {count} emulated devices\n\
                 help: unset it, or list ordinals below {count}"
            ),
            Self::BadSetting {
                name,
                value,
                allowed,
            } => write!(
                f,
                "`{name}` is `{value}`, which the emulator cannot use\nhelp: give {allowed}"
            ),
        }
    }
}

impl std::error::Error for Unavailable {}
