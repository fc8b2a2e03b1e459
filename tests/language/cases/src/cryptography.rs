//! Unmodified crates that compute with integers.

use curve25519_dalek::constants::ED25519_BASEPOINT_TABLE;
use curve25519_dalek::{EdwardsPoint, Scalar};
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{Xoroshiro128StarStar, Xoshiro128PlusPlus, Xoshiro256StarStar};
use sha2::{Digest, Sha256, Sha512};

use crate::Random;

cases! {
    fn sha2([seed, length, cut] in Seeds(40), out) {
        let bytes = Random(seed).bytes::<300>();
        let message = &bytes[..length as usize % 301];
        let (head, tail) = message.split_at(cut as usize % (message.len() + 1));
        see!(out: Sha256::digest(message)[..], Sha512::new().chain_update(head).chain_update(tail).finalize()[..]);
    }

    fn rand_xoshiro([a, b, c] in Seeds(40), out) {
        let mut large = Xoshiro256StarStar::seed_from_u64(a as u64);
        let mut small = Xoshiro128PlusPlus::from_seed(b.to_le_bytes());
        let mut bytes = [0; 21];
        large.jump();
        large.fill_bytes(&mut bytes[..c as usize % 22]);
        see!(out:
            large.next_u64(), large.next_u32(), small.next_u64(), bytes,
            Xoroshiro128StarStar::from_rng(&mut small).next_u64(),
        );
    }

    /// An Ed25519 public key, and a multiple of the base point by a reduced scalar.
    fn curve25519_dalek([seed, ..] in Seeds(8), out) {
        let mut random = Random(seed);
        let key = EdwardsPoint::mul_base_clamped(random.bytes());
        let scalar = Scalar::from_bytes_mod_order_wide(&random.bytes());
        let point = ED25519_BASEPOINT_TABLE * &scalar;
        see!(out: key.compress().0[..], (point + key).compress().0[..], (scalar * scalar).to_bytes()[..]);
    }

    fn bs58([seed, length, zeros] in Seeds(24), out) {
        let mut bytes = Random(seed).bytes::<32>();
        bytes[..zeros as usize % 3].fill(0);
        let (bytes, mut text) = (&bytes[..length as usize % 33], [0; 44]);
        let written = bs58::encode(bytes).onto(&mut text[..]).unwrap();
        see!(out:
            text[..written], *bs58::encode(bytes).into_string(),
            bs58::decode(&text[..written]).into_vec().ok().as_deref(), bs58::decode(bytes).into_vec().is_ok(),
        );
    }
}
