//! The tuned loop: one body, compiled once for each instruction set and for [tiles](tile), and picked at run time.
//!
//! Each slice and each resource is an argument of its own, of a function of its own. That is how the
//! compiler learns that they do not overlap, and vectorises without testing for it. No arithmetic is
//! reordered or fused, so every version gives the same bits.
#![allow(non_snake_case, reason = "a value is named after its type parameter")]
#![allow(unused_variables, unused_mut, reason = "the empty tuple")]

use super::tile::{self, Input, Output};
use super::{CursorOf, Fetch, FetchedOf, OncePerRun, Param};
use crate::support::InstructionSet;

/// A tuple of rows, which can be looped over beside `Once`, a tuple of the same length.
pub trait Kernel<Once: OncePerRun>: Fetch {
    /// Calls `body` with a cursor, each offset below `len`, and what was fetched.
    ///
    /// # Safety
    /// As for [`Fetch::slices`] and [`OncePerRun::borrow`], and the CPU runs `set`.
    unsafe fn run(
        set: InstructionSet,
        cursor: Self::Cursor,
        fetched: Once::Fetched,
        len: usize,
        body: impl FnMut(&Self::Cursor, usize, &Once::Fetched),
    );

    /// Calls `body` for each row of a tile, with a cursor at that row alone, its offset, and what was fetched.
    ///
    /// # Safety
    /// As for [`run`](Self::run) with AVX2 and the rows of a tile, and as for [`tile::for_each_row`].
    unsafe fn run_tile<P: Param>(
        input: &Input,
        output: &mut Output,
        cursor: Self::Cursor,
        fetched: Once::Fetched,
        body: impl FnMut(&Self::Cursor, usize, &Once::Fetched),
    );
}

/// The tuple of all of a system's parameters.
pub trait ParamList: Param {
    /// The inner loop of a system: [`Kernel::run`] for its two halves.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn run_kernel(
        set: InstructionSet,
        cursor: CursorOf<Self>,
        fetched: FetchedOf<Self>,
        len: usize,
        body: impl FnMut(&CursorOf<Self>, usize, &FetchedOf<Self>),
    );

    /// [`Kernel::run_tile`] for its two halves.
    ///
    /// # Safety
    /// As for [`Kernel::run_tile`].
    unsafe fn run_tile(
        input: &Input,
        output: &mut Output,
        cursor: CursorOf<Self>,
        fetched: FetchedOf<Self>,
        body: impl FnMut(&CursorOf<Self>, usize, &FetchedOf<Self>),
    );
}

/// One version of the loop.
macro_rules! version {
    ($name:ident, [$attribute:meta]; $($R:ident $O:ident),*) => {
        /// # Safety
        /// The CPU runs this version's instructions.
        #[$attribute]
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        unsafe fn $name<'w, $($R: Fetch, $O: OncePerRun,)* Body>(
            len: usize,
            mut body: Body,
            $($R: $R::Slices<'w>, $O: $O::Borrowed<'w>,)*
        ) where
            Body: FnMut(&($($R::Cursor,)*), usize, &($($O::Fetched,)*)),
        {
            let cursor = ($($R::cursor_from_slices($R),)*);
            let fetched = ($($O::fetched_from_borrow($O),)*);
            // Not a `for`: in a debug build, that is two calls for each row.
            let mut offset = 0;
            while offset < len {
                body(&cursor, offset, &fetched);
                offset += 1;
            }
        }
    };
}

/// As `for_tuples!(kernel)`, with two type names for each element.
macro_rules! kernels {
    ([$($R:ident $O:ident $n:tt)*] $NextR:ident $NextO:ident $next:tt $($rest:tt)*) => {
        kernel!($($R $O $n),*);
        kernels!([$($R $O $n)* $NextR $NextO $next] $($rest)*);
    };
    ([$($R:ident $O:ident $n:tt)*]) => {
        kernel!($($R $O $n),*);
    };
}

macro_rules! kernel {
    ($($R:ident $O:ident $n:tt),*) => {
        impl<$($R: Fetch, $O: OncePerRun),*> Kernel<($($O,)*)> for ($($R,)*) {
            #[inline(always)]
            unsafe fn run(
                set: InstructionSet,
                cursor: Self::Cursor,
                fetched: ($($O::Fetched,)*),
                len: usize,
                mut body: impl FnMut(&Self::Cursor, usize, &($($O::Fetched,)*)),
            ) {
                version!(baseline, [inline]; $($R $O),*);
                #[cfg(target_arch = "x86_64")]
                version!(avx2, [target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]; $($R $O),*);
                #[cfg(target_arch = "x86_64")]
                version!(
                    avx512,
                    [target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")];
                    $($R $O),*
                );
                // Where one element is a struct or tuple that holds all the slices, its own loop is
                // used, in which each of them is an argument.
                $(if const { $R::IS_GROUP && $R::SLICE_COUNT > 0 && $R::SLICE_COUNT == Self::SLICE_COUNT } {
                    // SAFETY: the element has the tuple's rows. The others borrow no slice, so their
                    // cursors serve every offset as they are.
                    unsafe {
                        $R::group_loop(
                            set,
                            cursor.$n,
                            len,
                            #[inline(always)]
                            move |element, offset| {
                                let mut cursor = cursor;
                                cursor.$n = *element;
                                body(&cursor, offset, &fetched);
                            },
                        );
                    }
                } else)* {
                    // SAFETY: no two elements conflict, so each can be borrowed under this function's
                    // conditions, which also say that the CPU runs `set`.
                    unsafe {
                        $(let ($R, $O) = ($R::slices(cursor.$n, len), $O::borrow(fetched.$n));)*
                        // A few rows are done before a call would have got going.
                        match if len < 32 { InstructionSet::Baseline } else { set } {
                            #[cfg(target_arch = "x86_64")]
                            InstructionSet::Avx2 => avx2::<$($R, $O,)* _>(len, body, $($R, $O),*),
                            #[cfg(target_arch = "x86_64")]
                            InstructionSet::Avx512 => avx512::<$($R, $O,)* _>(len, body, $($R, $O),*),
                            _ => baseline::<$($R, $O,)* _>(len, body, $($R, $O),*),
                        }
                    }
                }
            }

            #[inline(always)]
            unsafe fn run_tile<P: Param>(
                input: &Input,
                output: &mut Output,
                cursor: Self::Cursor,
                fetched: ($($O::Fetched,)*),
                body: impl FnMut(&Self::Cursor, usize, &($($O::Fetched,)*)),
            ) {
                /// # Safety
                /// As for [`Kernel::run_tile`].
                #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
                #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
                unsafe fn tiled<'w, P: Param, $($R: Fetch, $O: OncePerRun,)* Body>(
                    input: &Input,
                    output: &mut Output,
                    mut body: Body,
                    $($R: $R::Slices<'w>, $O: $O::Borrowed<'w>,)*
                ) where
                    Body: FnMut(&($($R::Cursor,)*), usize, &($($O::Fetched,)*)),
                {
                    let cursor = ($($R::cursor_from_slices($R),)*);
                    let fetched = ($($O::fetched_from_borrow($O),)*);
                    // SAFETY: the conditions of `run_tile` include those of `for_each_row`.
                    unsafe {
                        tile::for_each_row::<P, ($($R,)*)>(
                            input,
                            output,
                            &cursor,
                            #[inline(always)]
                            |at, row| body(at, row, &fetched),
                        );
                    }
                }
                // SAFETY: no two elements conflict, so each can be borrowed under this function's conditions,
                // which are also those of `tiled`.
                unsafe {
                    $(let ($R, $O) = ($R::slices(cursor.$n, tile::ROWS), $O::borrow(fetched.$n));)*
                    tiled::<P, $($R, $O,)* _>(input, output, body, $($R, $O),*);
                }
            }
        }

        impl<$($R: Param),*> ParamList for ($($R,)*) {
            #[inline(always)]
            unsafe fn run_kernel(
                set: InstructionSet,
                cursor: CursorOf<Self>,
                fetched: FetchedOf<Self>,
                len: usize,
                body: impl FnMut(&CursorOf<Self>, usize, &FetchedOf<Self>),
            ) {
                // SAFETY: the conditions of `run_kernel` are those of `run`.
                unsafe { <Self::Rows as Kernel<Self::Once>>::run(set, cursor, fetched, len, body) }
            }

            #[inline(always)]
            unsafe fn run_tile(
                input: &Input,
                output: &mut Output,
                cursor: CursorOf<Self>,
                fetched: FetchedOf<Self>,
                body: impl FnMut(&CursorOf<Self>, usize, &FetchedOf<Self>),
            ) {
                // SAFETY: the two methods have the same conditions, and the kernel is that of these parameters.
                unsafe { <Self::Rows as Kernel<Self::Once>>::run_tile::<Self>(input, output, cursor, fetched, body) }
            }
        }
    };
}
kernels!([] R0 O0 0 R1 O1 1 R2 O2 2 R3 O3 3 R4 O4 4 R5 O5 5 R6 O6 6 R7 O7 7
    R8 O8 8 R9 O9 9 R10 O10 10 R11 O11 11 R12 O12 12 R13 O13 13 R14 O14 14 R15 O15 15);
