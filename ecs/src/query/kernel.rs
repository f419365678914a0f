//! The tuned loop: one body, compiled once for each instruction set and picked at run time.
//!
//! Each lane is an argument of its own, of a function of its own. That is how the compiler
//! learns that the columns do not overlap, and vectorises without testing for it. No arithmetic is
//! reordered or fused, so every version gives the same bits.

/// The body of `Param::each_row` for a tuple.
macro_rules! kernel {
    ($set:ident, $cursor:ident, $entities:ident, $len:ident, $body:ident; $($P:ident $n:tt),*) => {{
        kernel!(@version baseline, [inline]; $($P $n),*);
        #[cfg(target_arch = "x86_64")]
        kernel!(@version avx2, [target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]; $($P $n),*);
        #[cfg(target_arch = "x86_64")]
        kernel!(
            @version avx512,
            [target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")];
            $($P $n),*
        );
        // SAFETY: the caller of `each_row` grants the rows, and has checked that the CPU runs `$set`.
        unsafe {
            $(let $P = $P::lane($cursor.$n, $len);)*
            // A few rows are done before a call would have got going.
            match if $len < 32 { InstructionSet::Baseline } else { $set } {
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx2 => avx2::<$($P,)* _>($len, $body, $($P,)* $entities),
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512 => avx512::<$($P,)* _>($len, $body, $($P,)* $entities),
                _ => baseline::<$($P,)* _>($len, $body, $($P,)* $entities),
            }
        }
    }};
    (@version $name:ident, [$attribute:meta]; $($P:ident $n:tt),*) => {
        #[$attribute]
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        unsafe fn $name<'w, $($P: Param,)* Body: FnMut(($($P::Item<'w>,)*), *const Entity)>(
            len: usize,
            body: &mut Body,
            $($P: $P::Lane<'w>,)*
            entities: *const Entity,
        ) {
            $(let $P = $P::unlane($P);)*
            // Not a `for`: in a debug build, that is two calls for each row.
            let mut row = 0;
            while row < len {
                // SAFETY: the lanes lend `len` rows, each of which comes once.
                unsafe { body(($($P::item(&$P, row),)*), entities.add(row)) };
                row += 1;
            }
        }
    };
}
pub(super) use kernel;
