//! `alloc`, on the device's heap.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BinaryHeap, VecDeque};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::hint::black_box;

use crate::Random;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Small(u8);

#[derive(Clone, Copy)]
#[repr(align(4096))]
struct Page(u32);

fn misalignment<T>(pointer: *const T) -> usize {
    black_box(pointer).addr() % align_of::<T>()
}

enum Tree {
    Leaf(u32),
    Fork(Box<Tree>, Box<Tree>),
}

impl Tree {
    fn grow(random: &mut Random, depth: u32) -> Self {
        if depth == 0 || random.below(4) == 0 {
            return Self::Leaf(random.word() as u32);
        }
        let mut branch = || Box::new(Self::grow(random, depth - 1));
        Self::Fork(branch(), branch())
    }

    fn hash(&self) -> u32 {
        match self {
            Self::Leaf(value) => *value,
            Self::Fork(left, right) => left.hash().rotate_left(7) ^ right.hash(),
        }
    }
}

cases! {
    fn large_alignments([a, b, _] in Seeds(16), out) {
        let mut smalls = Vec::new();
        for i in 0..a as u8 % 40 {
            smalls.push(Small(i ^ b as u8));
            see!(out: misalignment(smalls.as_ptr()));
        }
        smalls.shrink_to_fit();
        let (boxed, shared) = (Box::new(Page(a as u32)), Arc::new(Small(b as u8)));
        let zeroed = unsafe { Box::<[Small]>::new_zeroed_slice(1 + b as usize % 5).assume_init() };
        see!(out:
            smalls.iter().fold(0, |sum, small| sum ^ small.0), black_box(&boxed).0, misalignment(&raw const *boxed),
            black_box(shared.clone()).0, misalignment(Arc::as_ptr(&shared)),
            black_box(&zeroed).last().map(|small| small.0), misalignment(zeroed.as_ptr()),
        );
    }

    fn collections([seed, ..] in Seeds(16), out) {
        let mut random = Random(seed);
        let (mut map, mut queue, mut heap) = (BTreeMap::new(), VecDeque::new(), BinaryHeap::new());
        let mut list = vec![0u16; random.below(9)];
        for _ in 0..random.below(60) {
            let value = random.word() as u16;
            *map.entry(value % 40).or_insert(0u8) += 1;
            if value & 1 == 0 { queue.push_front(value) } else { queue.push_back(value) }
            heap.push(value);
            list.insert(random.below(list.len() + 1), value % 5);
        }
        list.dedup();
        list.retain(|&value| value != 3);
        list.extend(map.iter().map(|(key, count)| key * u16::from(*count)));
        see!(out: list[..], queue.get(7), queue.pop_back(), heap.pop(), heap.pop());
    }

    fn owners([a, b, _] in Seeds(16), out) {
        let counted: Rc<[u8]> = Random(b).bytes::<9>()[..a as usize % 9].into();
        let (weak, held) = (Rc::downgrade(&counted), (a & 16 == 0).then(|| counted.clone()));
        let once: Box<dyn FnOnce(u8) -> String> = Box::new(move |n| format!("{n}:{counted:?}"));
        see!(out:
            weak.strong_count(), *black_box(once)(b as u8).replace(", ", "é"), weak.upgrade().as_deref(),
            held.is_some(), Tree::grow(&mut Random(a), 4).hash(),
        );
    }
}
