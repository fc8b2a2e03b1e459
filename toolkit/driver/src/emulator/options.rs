//! An emulated device's options, from code or from the environment.

use std::env;

use warpsmith_emulator::Card;

use crate::Unavailable;

const MOST_DEVICES: usize = 64;
const MOST_MULTIPROCESSORS: u32 = 1024;
const MOST_MEBIBYTES: u64 = 1 << 20;

/// How an emulated device looks and runs. The default is an sm_90 card of 8 GiB, with checks on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    capability: (u32, u32),
    memory: u64,
    multiprocessors: u32,
    run: warpsmith_emulator::Options,
}

impl Default for Options {
    fn default() -> Self {
        let card = Card::default();
        Self {
            capability: card.capability,
            memory: card.memory,
            multiprocessors: card.multiprocessors,
            run: warpsmith_emulator::Options::default(),
        }
    }
}

impl Options {
    /// The compute capability to present: 8 and 6 for `sm_86`.
    pub fn arch(mut self, major: u32, minor: u32) -> Self {
        self.capability = (major, minor);
        self
    }

    /// The bytes of global memory to present.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = bytes;
        self
    }

    /// The number of multiprocessors to present, from 1 to 1024. It starts at 16.
    pub fn multiprocessors(mut self, count: u32) -> Self {
        self.multiprocessors = count;
        self
    }

    /// Whether to look for races, never-written memory, and misused barriers and warp masks.
    /// Bad addresses, deadlock and the step limit are found either way.
    pub fn checks(mut self, on: bool) -> Self {
        self.run.checks = on;
        self
    }

    /// Chooses the schedule. With 0, the default, blocks and warps go in order.
    pub fn seed(mut self, seed: u64) -> Self {
        self.run.seed = seed;
        self
    }

    /// The most instructions that the warps of one block may run between them.
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.run.step_limit = steps;
        self
    }

    pub(super) fn resolve(self) -> Result<(Card, warpsmith_emulator::Options), Unavailable> {
        let (major, minor) = self.capability;
        let mut card = Card::new(self.capability).ok_or_else(|| Unavailable::BadSetting {
            name: "Options::arch",
            value: format!("({major}, {minor})"),
            allowed: architectures(),
        })?;
        if !(1..=MOST_MULTIPROCESSORS).contains(&self.multiprocessors) {
            return Err(Unavailable::BadSetting {
                name: "Options::multiprocessors",
                value: self.multiprocessors.to_string(),
                allowed: format!("a number from 1 to {MOST_MULTIPROCESSORS}"),
            });
        }
        (card.memory, card.multiprocessors) = (self.memory, self.multiprocessors);
        Ok((card, self.run))
    }

    /// The options of each device that the environment asks for.
    pub(super) fn from_environment() -> Result<Vec<Self>, Unavailable> {
        let mut all = Self::default();
        let switch = |value: &str| match value {
            "on" | "1" => Some(true),
            "off" | "0" => Some(false),
            _ => None,
        };
        if let Some(on) = variable("WARPSMITH_EMULATOR_CHECKS", "`on` or `off`", switch)? {
            all = all.checks(on);
        }
        if let Some(seed) = number("WARPSMITH_EMULATOR_SEED", 0, u64::MAX)? {
            all = all.seed(seed);
        }
        if let Some(steps) = number("WARPSMITH_EMULATOR_STEPS", 1, u64::MAX)? {
            all = all.step_limit(steps);
        }
        if let Some(mebibytes) = number("WARPSMITH_EMULATOR_MEMORY_MIB", 1, MOST_MEBIBYTES)? {
            all = all.memory(mebibytes << 20);
        }
        let allowed = architectures() + ", or several with commas between";
        let listed = variable("WARPSMITH_EMULATOR_ARCH", &allowed, |value| {
            let known = |text| Card::capabilities().find(|&known| name(known) == text);
            let listed: Option<Vec<_>> = value.split(',').map(known).collect();
            listed.filter(|listed| listed.len() <= MOST_DEVICES)
        })?;
        let listed = listed.unwrap_or(vec![all.capability]);
        let count = number("WARPSMITH_EMULATOR_DEVICES", 1, MOST_DEVICES as u64)?;
        let count = count.map_or(listed.len(), |count| count as usize);
        let each = listed.iter().cycle().take(count);
        Ok(each
            .map(|&(major, minor)| all.clone().arch(major, minor))
            .collect())
    }
}

fn name((major, minor): (u32, u32)) -> String {
    format!("sm_{major}{minor}")
}

fn architectures() -> String {
    let names: Vec<_> = Card::capabilities().map(name).collect();
    format!("one of {}", names.join(" "))
}

/// None if the variable is unset or empty.
fn variable<T>(
    name: &'static str,
    allowed: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Unavailable> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let (value, allowed) = (value.to_string_lossy().into_owned(), allowed.into());
    let parsed = parse(&value).ok_or(Unavailable::BadSetting {
        name,
        value,
        allowed,
    });
    parsed.map(Some)
}

fn number(name: &'static str, least: u64, most: u64) -> Result<Option<u64>, Unavailable> {
    let allowed = format!("a whole number from {least} to {most}");
    variable(name, &allowed, |value| {
        value
            .parse()
            .ok()
            .filter(|number| (least..=most).contains(number))
    })
}
