//! Which operation to evaluate: one that is known when this crate is compiled, or one that is not.
//!
//! Passing a constant to an inlined function would give the same code in the end, but the compiler would first copy
//! all of arithmetic into each of hundreds of callers, which takes most of a minute.

use softwarp_ir::Op;

/// A type that stands for one operation.
pub(crate) trait Fixed: Copy + Default + 'static {
    const OP: Op;
}

/// Declares a [`Fixed`] type and gives its value.
macro_rules! fixed {
    ($op:expr) => {{
        #[derive(Clone, Copy, Default)]
        struct This;
        impl $crate::scalar::Fixed for This {
            const OP: softwarp_ir::Op = $op;
        }
        This
    }};
}
pub(crate) use fixed;

pub(super) trait Choice: Copy {
    const FIXED: Option<Op>;
    fn op(self) -> Op;
}

impl<F: Fixed> Choice for F {
    const FIXED: Option<Op> = Some(F::OP);

    fn op(self) -> Op {
        F::OP
    }
}

impl Choice for Op {
    const FIXED: Option<Op> = None;

    fn op(self) -> Op {
        self
    }
}

/// A `match` on a choice of type `$type`, in which the arms that a fixed one cannot reach are not compiled.
///
/// Arms should pass on only scalars, which are all that the compiler folds while it inlines.
macro_rules! dispatch {
    ($choice:ident: $type:ty { $($pattern:pat => $body:expr,)* }) => {{
        let op = if const { <$type>::FIXED.is_some() } { const { $crate::scalar::choice::or_any(<$type>::FIXED) } } else { $choice.op() };
        match op {
            $($pattern => {
                #[allow(unused_variables, clippy::redundant_pattern_matching)]
                if const { <$type>::FIXED.is_none() || matches!($crate::scalar::choice::or_any(<$type>::FIXED), $pattern) } {
                    $body
                } else {
                    unreachable!()
                }
            })*
        }
    }};
}
pub(super) use dispatch;

pub(super) const fn or_any(fixed: Option<Op>) -> Op {
    if let Some(op) = fixed { op } else { Op::Low }
}
