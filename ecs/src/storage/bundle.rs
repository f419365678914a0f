//! Groups of components that are added together.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::access::{Access, Role, Site, Term, blame};
use crate::erased::ValueList;
use crate::support::ScopeGuard;
use crate::types::{Component, ComponentInfo, PendingComponents, component};

/// Components that are added together: one component, a tuple of up to 16 bundles, an `Option` of
/// a bundle, or a struct with [`#[derive(Bundle)]`](macro@crate::Bundle).
///
/// # Safety
/// Do not implement it by hand. Storage trusts its hidden items to list the same components, and
/// to hand them over without running other code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    label = "not a component or bundle",
    note = "add `#[derive(Component)]` to the type, or `#[derive(Bundle)]` to a struct of components"
)]
pub unsafe trait Bundle: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const __ACCESS: &'static Access;
    #[doc(hidden)]
    fn __list(infos: &mut Vec<&'static ComponentInfo>);
    #[doc(hidden)]
    fn __give(self, sink: &mut impl Sink);
    /// Gives the same values with no copy on the stack.
    ///
    /// # Safety
    /// `bundle` points to a live value, aligned or not, which is neither used nor dropped afterwards.
    #[doc(hidden)]
    unsafe fn __give_from(bundle: *const Self, pending: &mut PendingComponents);
    /// Puts it together again. Returns `None` if a component that is not optional is missing.
    #[doc(hidden)]
    fn __take(taken: &mut Taken<'_>) -> Option<Self>;
}

/// The values that were taken off an entity, one of each type.
pub struct Taken<'a>(pub(crate) &'a mut ValueList<()>);

/// Whether a `T` must be passed on by reference. An unoptimised build copies a value on the stack at
/// each call that takes it, and a fast path is many calls deep.
pub(crate) const fn is_bulky<T>() -> bool {
    cfg!(debug_assertions) && size_of::<T>() > 1024
}

/// Takes the values of a bundle, in the order of its list.
pub trait Sink {
    /// Takes the next value.
    fn put<T: Component>(&mut self, value: T);
}

// SAFETY: all the items name `T` alone.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const __ACCESS: &'static Access = &Access::Term(Term::With, T::__SUBJECT);

    fn __list(infos: &mut Vec<&'static ComponentInfo>) {
        infos.push(component::info::<T>());
    }

    #[inline(always)]
    fn __give(self, sink: &mut impl Sink) {
        sink.put(self);
    }

    unsafe fn __give_from(bundle: *const Self, pending: &mut PendingComponents) {
        // SAFETY: the record is that of `T`, and `bundle` is a live `T` that is not used afterwards.
        unsafe { pending.push_raw(bundle.cast(), component::info::<T>()) }
    }

    fn __take(taken: &mut Taken<'_>) -> Option<Self> {
        (0..taken.0.len()).find_map(|index| taken.0.take(index))
    }
}

// SAFETY: it gives all the values of `B` or none. Its access says so, which keeps it off the paths that
// expect a value for each listed component.
#[diagnostic::do_not_recommend]
unsafe impl<B: Bundle> Bundle for Option<B> {
    const __ACCESS: &'static Access = &Access::Optional(B::__ACCESS);

    fn __list(infos: &mut Vec<&'static ComponentInfo>) {
        B::__list(infos);
    }

    #[inline(always)]
    fn __give(self, sink: &mut impl Sink) {
        if let Some(bundle) = self {
            bundle.__give(sink);
        }
    }

    unsafe fn __give_from(bundle: *const Self, pending: &mut PendingComponents) {
        // Only an aligned value can be matched on.
        let mut aligned = Box::<Self>::new_uninit();
        // SAFETY: the live value moves into the box, which never drops it, so it is given at most once.
        unsafe {
            aligned.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bundle.cast(), size_of::<Self>());
            if let Some(bundle) = aligned.assume_init_ref() {
                B::__give_from(bundle, pending);
            }
        }
    }

    fn __take(taken: &mut Taken<'_>) -> Option<Self> {
        Some(B::__take(taken))
    }
}

macro_rules! tuple_bundle {
    ($($B:ident $n:tt),*) => {
        // SAFETY: all the items go through the elements in order.
        #[allow(unused_variables, reason = "the empty tuple")]
        unsafe impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            const __ACCESS: &'static Access = &Access::All(&[$($B::__ACCESS),*]);

            fn __list(infos: &mut Vec<&'static ComponentInfo>) {
                $($B::__list(infos);)*
            }

            #[inline(always)]
            fn __give(self, sink: &mut impl Sink) {
                $(self.$n.__give(sink);)*
            }

            unsafe fn __give_from(bundle: *const Self, pending: &mut PendingComponents) {
                // SAFETY: each element of the live tuple is given once, and the tuple is not used afterwards.
                $(unsafe { $B::__give_from(&raw const (*bundle).$n, pending) };)*
            }

            fn __take(taken: &mut Taken<'_>) -> Option<Self> {
                Some(($($B::__take(taken)?,)*))
            }
        }
    };
}
for_tuples!(tuple_bundle);

/// Fails the build if `B` has a component twice.
#[track_caller]
pub(crate) const fn assert_distinct<B: Bundle>() {
    if let Access::All(_) | Access::Optional(_) = B::__ACCESS {
        blame(&Site::unnamed(Role::Bundle, const { &[B::__ACCESS] }).check(), 0);
    }
}

/// Whether a bundle has no optional part.
fn is_fixed(access: &Access) -> bool {
    match *access {
        Access::All(parts) => parts.iter().all(|part| is_fixed(part)),
        Access::Term(..) => true,
        _ => false,
    }
}

/// A bundle type as a value, so that what is not hot is compiled once and not for every bundle.
#[derive(Clone, Copy)]
pub(crate) struct BundleType {
    pub id: TypeId,
    pub access: &'static Access,
    list: fn(&mut Vec<&'static ComponentInfo>),
}

impl BundleType {
    pub const fn of<B: Bundle>() -> Self {
        Self { id: TypeId::of::<B>(), access: B::__ACCESS, list: B::__list }
    }

    /// Whether each of its values has every listed component, as the fast paths need.
    pub fn is_fixed(self) -> bool {
        is_fixed(self.access)
    }

    pub fn infos(self) -> Vec<&'static ComponentInfo> {
        let mut infos = Vec::new();
        (self.list)(&mut infos);
        infos
    }
}

/// A bundle whose type is hidden.
pub(crate) trait AnyBundle {
    /// Moves its values to `pending`, the first time that it is called.
    fn move_to(&mut self, pending: &mut PendingComponents);
}

impl<B: Bundle> AnyBundle for Option<B> {
    fn move_to(&mut self, pending: &mut PendingComponents) {
        if const { is_bulky::<B>() } {
            move_in_place(self, pending);
        } else {
            move_by_value(self, pending);
        }
    }
}

#[inline]
fn move_by_value<B: Bundle>(slot: &mut Option<B>, pending: &mut PendingComponents) {
    if let Some(bundle) = slot.take() {
        bundle.__give(pending);
    }
}

fn move_in_place<B: Bundle>(slot: &mut Option<B>, pending: &mut PendingComponents) {
    // SAFETY: the pointer is from a mutable borrow. The write forgets the values that were given.
    let emptied = ScopeGuard::new(slot, |slot| unsafe { core::ptr::write(&raw mut **slot, None) });
    if let Some(bundle) = &*emptied.value {
        // SAFETY: the bundle is live, and the guard overwrites it without dropping it, after a panic too.
        unsafe { B::__give_from(bundle, pending) }
    }
}

impl Sink for PendingComponents {
    fn put<T: Component>(&mut self, value: T) {
        self.push(value);
    }
}
