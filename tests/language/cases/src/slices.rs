//! Comparing, searching, moving and sorting slices.

use core::array::from_fn;
use core::ffi::CStr;
use core::hint::black_box;

use crate::Random;

cases! {
    fn comparison([seed, ..] in Seeds(200), out) {
        let mut random = Random(seed);
        let a: [u8; 48] = from_fn(|_| [0, 1, 0x80, 0xff][random.below(4)]);
        let mut b = a;
        b[random.below(48)] ^= 0x81;
        let (start, end) = (random.below(9), 9 + random.below(40));
        let (x, y) = (&a[start..end], &b[start..end - random.below(2)]);
        let (signed, wide) = ([a, b].map(|v| v.map(|n| n as i8)), [a, b].map(|v| v.map(u32::from)));
        see!(out:
            x == y, x.cmp(y), x < y, x.starts_with(y), x.ends_with(&y[y.len() / 2..]), a == b, a.cmp(&b),
            a[..16] == b[..16], a[..3].cmp(&b[..3]), x.contains(&0x81), x.eq_ignore_ascii_case(y), x.is_ascii(),
            signed[0][..end].cmp(&signed[1][..end]), wide[0][start..end] == wide[1][start..end],
            CStr::from_bytes_until_nul(y).ok().map(CStr::count_bytes),
            unsafe { CStr::from_ptr(black_box(c"a longer C string").as_ptr().add(start)) }.count_bytes(),
        );
    }

    fn movement([seed, ..] in Seeds(100), out) {
        let mut random = Random(seed);
        let (mut bytes, mut words) = (random.bytes::<70>(), from_fn::<u64, 30, _>(|_| random.word()));
        let [from, to, count] = [(); 3].map(|()| random.below(15));
        bytes.copy_within(from..from + 3 * count, to);
        words.copy_within(from..from + count, to);
        bytes[to..].rotate_left(count);
        words[from..].reverse();
        bytes[from..][..count].fill(to as u8);
        words[to..][..count / 4].fill(0);
        let (left, right) = bytes.split_at_mut(35);
        left[from..][..count].swap_with_slice(&mut right[to..][..count]);
        left[..to].copy_from_slice(&right[count..][..to]);
        see!(out: bytes[..], words[..]);
    }

    fn sorting([seed, ..] in Seeds(40), out) {
        let mut random = Random(seed);
        let length = random.below(90);
        let mut pairs: [(i8, u16); 90] = from_fn(|i| (random.word() as i8 >> 3, i as u16));
        let mut floats = random.floats::<90>();
        pairs[..length].sort_by_key(|pair| pair.0);
        floats[..length].sort_unstable_by(f32::total_cmp);
        see!(out:
            pairs[..length], floats[..length], pairs[..length].is_sorted(),
            pairs[..length].partition_point(|pair| pair.0 < 3),
            floats[..length].binary_search_by(|x| x.total_cmp(&floats[length / 3])).ok(),
        );
    }

    fn iterators([seed, ..] in Seeds(100), out) {
        let mut random = Random(seed);
        let all = random.bytes::<50>();
        let (bytes, n) = (&all[..random.below(51)], 1 + random.below(6));
        let hash = |hash: u32, byte: u8| hash.wrapping_mul(31) ^ u32::from(byte);
        see!(out:
            bytes.rchunks(n).map(|chunk| chunk[0]).fold(0, hash), bytes.iter().rposition(|&byte| byte < 20),
            bytes.split(|byte| byte % 8 == 0).map(<[u8]>::len).max(),
            bytes.iter().copied().cycle().step_by(n).take(9).chain(1..=n as u8).fold(0, hash),
            bytes.iter().flat_map(|&byte| 0..byte % 4).skip_while(|&byte| byte < 2).fold(0, hash),
            bytes.iter().try_fold(0u8, |sum, &byte| sum.checked_add(byte / 16)),
            (250..=255).rev().zip(bytes).map(|(a, b)| a ^ b).fold(0, hash),
        );
    }
}
