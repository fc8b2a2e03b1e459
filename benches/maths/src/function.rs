//! One intrinsic.

use anyhow::Result;
use warpsmith_host::{Buffer, Gpu, Module, Shape, args};
use warpsmith_maths_kernels::apply::{GROUPS, Group};

use crate::Cases;
use crate::reference::{self, Reference};

/// The type of a word.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Single,
    Double,
    Integer { bits: u32 },
}

impl Kind {
    fn from_c(name: &str) -> Option<Self> {
        Some(match name {
            "float" => Self::Single,
            "double" => Self::Double,
            "short" => Self::Integer { bits: 16 },
            "int" => Self::Integer { bits: 32 },
            "long long" => Self::Integer { bits: 64 },
            _ => return None,
        })
    }

    /// The word of the nearest value.
    pub fn word(self, x: f64) -> u64 {
        match self {
            Self::Single => (x as f32).to_bits().into(),
            Self::Double => x.to_bits(),
            Self::Integer { .. } => x as i64 as u64,
        }
    }

    pub fn float(self, word: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(word as u32).into(),
            Self::Double => f64::from_bits(word),
            Self::Integer { .. } => self.integer(word) as f64,
        }
    }

    /// The word's bits, with their sign extended.
    pub fn integer(self, word: u64) -> i64 {
        let unused = match self {
            Self::Single => 32,
            Self::Double => 0,
            Self::Integer { bits } => 64 - bits,
        };
        (word as i64) << unused >> unused
    }
}

/// One intrinsic.
pub struct Function {
    /// Its name in `cuda_std::intrinsics`.
    pub name: &'static str,
    pub(crate) group: &'static Group,
    which: usize,
    /// The parameters that are not pointers. They come first.
    pub(crate) inputs: Vec<Kind>,
    /// Which word each result is left in.
    pub(crate) outputs: Vec<(usize, Kind)>,
    pub(crate) reference: Reference,
}

impl Function {
    /// Every intrinsic.
    pub fn all() -> Vec<Self> {
        let of = |group: &'static Group| (0..group.names.len()).map(move |it| Self::new(group, it));
        GROUPS.iter().flat_map(of).collect()
    }

    fn new(group: &'static Group, which: usize) -> Self {
        let (name, parameters) = (group.names[which], group.parameters.iter());
        let pointees = parameters.clone().map(|it| it.strip_suffix('*'));
        let results = [(0, Some(group.result))]
            .into_iter()
            .chain(pointees.enumerate());
        Self {
            name,
            group,
            which,
            inputs: parameters.filter_map(|it| Kind::from_c(it)).collect(),
            outputs: results
                .filter_map(|(i, it)| Some((i, Kind::from_c(it?)?)))
                .collect(),
            reference: reference::of(stem(name)),
        }
    }

    /// Its name without a rounding mode, or the `f` that stands for `f32`.
    pub fn stem(&self) -> &'static str {
        stem(self.name)
    }

    /// Whether it takes `f32`.
    pub fn is_single(&self) -> bool {
        self.inputs.contains(&Kind::Single)
    }

    /// The error that it may have in ulps, where its bound is of that kind.
    pub fn bound(&self) -> u64 {
        self.reference.ulps[usize::from(!self.is_single())]
    }

    /// Whether it must give the very bits that nvcc's does.
    pub fn must_match_nvcc(&self) -> bool {
        self.bound() == 0 || self.name.starts_with("fast_")
    }

    /// The `f64` function against which all of its 2^32 arguments can be tried on a card.
    pub fn wider(&self) -> Option<&'static str> {
        let stem = if self.name == "frsqrt_rn" {
            "rsqrt"
        } else {
            self.stem()
        };
        let exists = GROUPS.iter().any(|it| it.names.contains(&stem));
        (self.group.kernel == "unary_f32" && exists).then_some(stem)
    }

    /// Runs it on the host, and gives the words that it leaves.
    pub fn on_host(&self, cases: &Cases) -> Vec<u64> {
        let mut words = cases.words.clone();
        for i in 0..cases.count {
            // SAFETY: `Cases` has `count` words for each parameter.
            unsafe { (self.group.apply)(self.which, words.as_mut_ptr().add(i), cases.count) };
        }
        words
    }

    /// Runs it on a device, and gives the words that it leaves.
    pub fn on_device(&self, gpu: &Gpu, module: &Module, cases: &Cases) -> Result<Vec<u64>> {
        let mut words = gpu.upload(&cases.words)?;
        self.launch(module, &mut words)?;
        Ok(words.download()?)
    }

    pub(crate) fn launch(&self, module: &Module, words: &mut Buffer<u64>) -> Result<()> {
        let cases = words.len() / self.group.parameters.len();
        let shape = Shape::new(u32::try_from(cases.div_ceil(256))?, 256);
        let kernel = module.kernel(self.group.kernel)?;
        // SAFETY: there are `cases` words for each parameter.
        Ok(unsafe { kernel.launch(shape, args![self.which, words, cases]) }?)
    }
}

fn stem(name: &'static str) -> &'static str {
    let modes = ["_rd", "_rn", "_ru", "_rz"];
    let name = modes
        .iter()
        .find_map(|it| name.strip_suffix(it))
        .unwrap_or(name);
    match name {
        "erf" | "modf" | "normcdf" | "float2half" => name,
        _ => name.strip_suffix('f').unwrap_or(name),
    }
}
