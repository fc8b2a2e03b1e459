//! The templates that programs are made of.
//!
//! In a template, `«a¦b»` is one of its alternatives, and `$` with a letter is filled in:
//!
//! | | | | |
//! |---|---|---|---|
//! | `$e` | An expression of the current type | `$t` | That type |
//! | `$l` | A literal of it | `$v` | A place of it, which a statement may assign |
//! | `$n` | An expression of any type | `$w` | An integer type for an index to pass through |
//! | `$i` | An index | `$j` | The innermost loop's counter |
//! | `$b` | A condition | `$r` | What the function returns |
//! | `$s` | A statement | `$L` | The statements of a loop's body |
//!
//! Nothing here may depend on overflow checks, or on what Rust leaves open: the bits of a NaN, and
//! the sign of `min(0.0, -0.0)`. An index may be out of bounds, and a divisor zero.

pub const INTEGERS: &[&str] = &[
    "$e.wrapping_«add¦sub¦mul»($e)",
    "$e.wrapping_«add¦sub¦mul»($e)",
    "($e «&¦|¦^» $e)",
    "$e.saturating_«add¦sub¦mul»($e)",
    "$e.checked_«add¦sub¦mul¦div¦rem¦rem_euclid»($e).unwrap_or($l)",
    "($e «/¦%» «3¦7¦8¦10¦127»)",
    "$e.«wrapping_shl¦wrapping_shr¦rotate_left¦rotate_right¦unbounded_shr»($n as u32)",
    "($e «<<¦>>» «1¦3¦7»)",
    "$e.«min¦max¦midpoint»($e)",
    "$e.«wrapping_neg¦swap_bytes¦reverse_bits»()",
    "(!$e)",
    "($e.«count_ones¦leading_zeros¦trailing_zeros»() as $t)",
    "($e.abs_diff($e) as $t)",
    "($e.cmp(&$e) as $t)",
    "($n as $t)",
    "($n as $t)",
    "($b as $t)",
    "(if $b { $e } else { $e })",
];

pub const SIGNED: &[&str] = &[
    "$e.«wrapping_abs¦saturating_abs¦saturating_neg¦signum»()",
    "$e.wrapping_«div¦rem»($e | 1)",
];

pub const FLOATS: &[&str] = &[
    "($e «+¦-¦*¦/» $e)",
    "($e * $e «+¦-» $e)",
    "($e «+¦-¦*¦/¦/¦%» $l)",
    "(«-$e¦$e.abs()»)",
    "($e.«min¦max»($e) + 0.0)",
    "($n as $t)",
    "($n as $t)",
    "(if $b { $e } else { $e })",
];

/// Leaves that read memory.
pub const ELEMENTS: &[&str] = &["(«x¦z»[$i] as $t)", "(array[$i % array.len()] as $t)"];

pub const INDICES: &[&str] = &[
    "$i.wrapping_add(«a¦c¦1¦2¦3¦4¦7¦16»)",
    "$i.wrapping_add(«a¦c¦1¦2¦3¦4¦7¦16»)",
    "$i.«wrapping_sub¦wrapping_mul¦saturating_sub¦min»(«c¦1¦2¦3»)",
    "«b¦63usize».wrapping_sub($i)",
    "(($i as $w).wrapping_«add¦sub¦mul»(«a¦c¦2¦3» as $w) as usize)",
    "(($i as u32 as usize) + («a¦c» as u32 as usize))",
    "($i «>>¦<<¦|¦^» «1¦2¦3»)",
    "($i «& 7¦& 31¦& 63¦% 5¦% 48¦/ 8»)",
    "($i.wrapping_mul(«1 << 25¦1 << 26¦0x8000_0001») >> «26¦30¦33»)",
    "(z[$i] as usize)",
    "((($i & 63) as f32 * 0.5 + 1.0) as usize)",
];

pub const CONDITIONS: &[&str] = &[
    "($e «<¦<=¦>¦>=¦==¦!=» $e)",
    "($e «<¦<=¦>¦>=» $e)",
    "($i «<¦!=¦>=» «a¦b¦c¦8¦x.len()¦z.len()»)",
    "($i & «1¦3» == 0)",
    "(($i as i32) >= (c as i32))",
    "(h & 3 == 1)",
    "($b «&&¦||¦^» $b)",
];

pub const STATEMENTS: &[&str] = &[
    "$v = $e;\n",
    "$v = $e;\n",
    "$v = $e;\n",
    "h = mix(h, $e);\n",
    "h = mix(h, «x¦x¦z¦y»[$i]);\n",
    "h = mix(h, «x¦z»[z[$i] as usize]);\nh = mix(h, «x¦z»[«0¦c¦z[$i] as usize»]);\n",
    "y[$i] = «h¦$n» as u32;\n",
    "array[«$i¦$i % array.len()»] = $n as _;\n",
    "if $b {\n$s}\n",
    "if $b {\n$s} else {\n$s}\n",
    "if $b {\nh = mix(h, x[$i]);\n}\n",
    "let m = $i.wrapping_add(«0¦2¦8»);\nh = mix(h, x[m.wrapping_add_signed(«-2¦-1¦0»)]);\n\
     if «true¦m & 3 == 0» {\nh = mix(h, x[m.wrapping_add(3)]);\n}\nh = mix(h, x[m.wrapping_add(«1¦2¦4»)]);\n",
    "let m = $i.wrapping_add(«0¦6»);\nfor d in [1, c] {\n\
     h = mix(h, x[m.wrapping_sub(d)]);\nh = mix(h, x[m.wrapping_add(d)]);\n}\n",
    "choice = «Choice::None¦Choice::One($n as _)¦Choice::Two($n as _, $b)¦Choice::Record(record)»;\n",
    "if $b {\nchoice = «Choice::One($n as _)¦Choice::Two($n as _, $b)¦Choice::Record(record)»;\n}\n",
    "match choice {\nChoice::One(v) | Choice::Two(v, true) => $v = v as $t,\n\
     Choice::Record(r) => record = r,\n_ => {\n$s}\n}\n",
    "match $i % 7 {\n0 | 3 => {\n$s}\n1 | 5 => $v = $e,\n2 => return $r,\n_ => {}\n}\n",
    "if $b {\nreturn $r;\n}\n",
    "let Some(&v) = x.get($i) else { return $r };\nh = mix(h, v);\n",
    "«assert!(x.len() «==¦<=¦>=» z.len() || a > 3)¦assert!(z.len() <= x.len())¦array.swap(c % 3, 1)»;\n",
];

pub const JUMPS: &[&str] = &["if $b {\n«break¦continue¦continue»;\n}\n"];

pub const LOOPS: &[&str] = &[
    "for $j in «0..b¦a..b¦c..=b¦0..4usize¦0..8usize¦0..z.len()¦(a..b).rev()¦(c..b).step_by(«3¦c.max(1)»)» {\n$L}\n",
    "for $j in «0..b¦a..b¦0..c¦0..3usize¦0..array.len()» {\n$L}\n",
    "for $j in (a as $w«..¦..=»b as $w)«¦.rev()¦.step_by(2)¦.rev().step_by(2)¦.skip(c)» {\n\
     let $j = $j as usize;\n$L}\n",
    "let mut n = a as $w;\nfor _ in 0..b {\nlet $j = n as usize;\n\
     n = n.wrapping_«add¦add¦sub»(«c¦1¦2» as $w);\n$L}\n",
    "let mut n = a;\nwhile n < b {\nlet $j = n;\nn += «1¦2¦c + 1»;\n$L}\n",
    "for ($j, &v) in «x¦z¦array.clone()»[«..¦c..¦c.min(2)..»].iter().enumerate()«¦.rev()¦.skip(c)¦.take(b)» {\n\
     h = mix(h, v);\n«¦$L»}\n",
    "for ($j, v) in «x¦z»[c..].«windows(3)¦chunks_exact(2)¦chunks(c + 1)».enumerate() {\n\
     h = mix(h, v[«0¦1¦c & 1»]);\n«¦$L»}\n",
    "for (to, &v) in y.iter_mut().skip(c).zip(«x¦z¦array».iter()) {\n*to = mix(h ^ *to as u64, v) as u32;\n}\n",
    "for &v in &z[c..«b¦»] {\nh = mix(h, x[v as usize]);\n}\n",
    "h = mix(h, «x¦z»[..b].iter().«filter(|&&v| v as usize > a).count()¦position(|&v| v as usize == a).unwrap_or(99)\
     ¦fold(0u32, |sum, &v| sum.wrapping_add(v as u32))¦max().map_or(0, |&v| v)»);\n",
    "y[«..¦c..¦a..»].«fill(h as u32)¦reverse()¦copy_within(1..9, c)»;\n",
    "y[c..][..a].copy_from_slice(&x[«0¦1¦c»..][..a]);\n",
];

pub const CALL: &str = "let (r, v) = helper(x, z, y, &mut array, [a, b, c], (v0, v1, v2), record, choice);\n\
    record = r;\nif let Some(v) = v {\nh = mix(h, v);\n}\n";
