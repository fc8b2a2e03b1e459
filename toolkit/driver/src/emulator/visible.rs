//! `CUDA_VISIBLE_DEVICES`, applied to emulated devices.

use std::env;

use crate::Unavailable;

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// The UUID of the device with this serial number, which is the same in every run.
pub(super) fn uuid(serial: u32) -> [u8; 16] {
    let mut bytes = *b"....Warpsmith em";
    bytes[..4].copy_from_slice(&serial.to_be_bytes());
    bytes
}

/// The serial numbers of the devices in view, of `count`, in the order of their ordinals.
pub(super) fn devices(count: u32) -> Result<Vec<u32>, Unavailable> {
    // A lone device stands in for cards, and must not be hidden by a value that was meant for them.
    let Some(value) = env::var_os(VARIABLE).filter(|_| count > 1) else {
        return Ok(Vec::from_iter(0..count));
    };
    let value = value.to_string_lossy().into_owned();
    // As with cards, the list ends at the first entry that names no device.
    let entries = value
        .split(',')
        .map_while(|entry| find(entry.trim(), count));
    let serials = Vec::from_iter(entries);
    if serials.is_empty() {
        return Err(Unavailable::AllHidden { value, count });
    }
    if (1..serials.len()).any(|at| serials[..at].contains(&serials[at])) {
        return Err(Unavailable::BadSetting {
            name: VARIABLE,
            value,
            allowed: "each device once at most".into(),
        });
    }
    Ok(serials)
}

/// An entry is a number, or `GPU-` and enough of a UUID to tell it from the others.
fn find(entry: &str, count: u32) -> Option<u32> {
    let Some(start) = entry.strip_prefix("GPU-") else {
        return entry.parse().ok().filter(|&serial| serial < count);
    };
    let start = start.replace('-', "").to_ascii_lowercase();
    let digits = |serial| format!("{:032x}", u128::from_be_bytes(uuid(serial)));
    let mut matches = (0..count).filter(|&serial| digits(serial).starts_with(&start));
    matches.next().filter(|_| matches.next().is_none())
}
