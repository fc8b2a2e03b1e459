//! Closures, trait objects, recursion, destructors and futures.

use core::any::Any;
use core::cell::{Cell, RefCell};
use core::hint::black_box;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

trait Named {
    fn name(&self) -> &'static str;
}

trait Figure: Named + Any {
    fn area(&self) -> f64;
    fn grow(&mut self, by: u8) -> (u128, bool);
    fn is_large(&self) -> bool {
        self.area() > 1e4
    }
}

struct Point;
struct Square(u8);
#[repr(align(32))]
struct Rectangle(f32, u64);

macro_rules! figures {
    ($($ty:ident: |$this:ident, $by:pat_param| $area:expr, $grow:expr;)*) => {$(
        impl Named for $ty {
            fn name(&self) -> &'static str {
                stringify!($ty)
            }
        }

        impl Figure for $ty {
            fn area(&self) -> f64 {
                let $this = self;
                $area
            }

            fn grow(&mut self, $by: u8) -> (u128, bool) {
                let $this = self;
                $grow
            }
        }
    )*};
}

figures! {
    Point: |_this, _| 0.0, (0, false);
    Square: |this, by| f64::from(this.0) * f64::from(this.0), { this.0 |= by; (this.0.into(), true) };
    Rectangle: |this, by| f64::from(this.0) * this.1 as f64, (u128::from(this.1) << (by % 64), by > 9);
}

/// A struct whose last field's offset is found in a table of methods.
struct Tagged<T: ?Sized>(u8, T);

fn fibonacci(n: u32) -> u64 {
    if n < 2 { n.into() } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

fn descend(n: u32, trail: &[u32; 6]) -> u32 {
    let mut own = *trail;
    own[n as usize % 6] ^= n;
    if n == 0 { own[3] } else { climb(n - 1, &own) ^ own[trail[0] as usize % 6] }
}

#[inline(never)]
fn climb(n: u32, trail: &[u32; 6]) -> u32 {
    descend(n, trail).rotate_left(n)
}

/// A list whose nodes are in the frames of its callers.
struct Frame<'a>(u32, Option<&'a Frame<'a>>);

fn nest(depth: u32, parent: Option<&Frame<'_>>, visit: &mut dyn FnMut(u32)) {
    match depth {
        0 => core::iter::successors(parent, |frame| frame.1).for_each(|frame| visit(frame.0)),
        _ => nest(depth - 1, Some(&Frame(depth * depth, parent)), visit),
    }
}

struct Logged<'a>(&'a Cell<u64>, u64);

impl Drop for Logged<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 10 + self.1);
    }
}

cases! {
    fn closures([a, b, c] in Seeds(64), out) {
        let (mut total, table) = (a as u32, [b as u16, c as u16, 9]);
        let mut add = |n: u32| { total = total.wrapping_add(n); total };
        let scale = |factor: u32| move |n: u32| n.wrapping_mul(factor) ^ u32::from(table[n as usize % 3]);
        let mut scaled = scale(c as u32);
        let chosen: &mut dyn FnMut(u32) -> u32 = if a & 1 == 0 { &mut add } else { &mut scaled };
        let pointer: fn(i8, f32) -> f32 = if a & 2 == 0 { |n, x| f32::from(n) * x } else { |_, x| -x };
        see!(out: chosen(b as u32), black_box(chosen)(7), total, black_box(pointer)(b as i8, 0.3));
    }

    fn trait_objects([a, b, c] in Seeds(64), out) {
        let mut tagged = (Tagged(1, Point), Tagged(2, Square(b as u8)), Tagged(3, Rectangle(0.5, c as u64)));
        let all: [&mut Tagged<dyn Figure>; 3] = [&mut tagged.0, &mut tagged.1, &mut tagged.2];
        let Tagged(tag, figure) = &mut *black_box(all)[a as usize % 3];
        see!(out:
            *tag, figure.grow(c as u8), figure.area(), figure.is_large(), (figure as &dyn Named).name(),
            size_of_val(figure), align_of_val(figure), (figure as &dyn Any).downcast_ref().map(|Square(side)| side),
        );
    }

    fn recursion([a, b, c] in Seeds(40), out) {
        let mut sum = 0u32;
        nest(c as u32 % 12, None, &mut |n| sum = sum.wrapping_mul(3).wrapping_add(n));
        see!(out: fibonacci(a as u32 % 13), descend(b as u32 % 15, &[c as u32; 6]), sum);
    }

    fn destructors([a, b, _] in Seeds(64), out) {
        let (log, shared) = (Cell::new(0), RefCell::new(b as u32));
        'early: {
            let (first, _second) = (Logged(&log, 1), [Logged(&log, 2), Logged(&log, 3)]);
            if a & 1 == 0 {
                drop(first);
            }
            if a & 2 == 0 {
                break 'early;
            }
            let _third = black_box((a & 4 == 0).then(|| Logged(&log, 4)));
        }
        let held = (a & 8 == 0).then(|| shared.borrow());
        see!(out: log.get(), black_box(&shared).try_borrow_mut().is_ok(), held.as_deref());
    }

    fn futures([a, b, _] in Seeds(64), out) {
        let wait = |mut polls: u8| core::future::poll_fn(move |_| match polls.checked_sub(1) {
            Some(left) => { polls = left; Poll::Pending }
            None => Poll::Ready(()),
        });
        let mut future = pin!(async {
            let mut held = [a as u32, b as u32];
            for i in 0..3 {
                let place = &mut held[i % 2];
                wait((*place % 3) as u8).await;
                *place /= 5;
            }
            held
        });
        while {
            let poll = black_box(future.as_mut()).poll(&mut Context::from_waker(Waker::noop()));
            see!(out: match poll { Poll::Ready(held) => Some(held), Poll::Pending => None });
            poll.is_pending()
        } {}
    }
}
