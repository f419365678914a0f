//! The public macros that need no procedural macro.

/// Names one instance of a generic component, resource or relation, and makes it known to every manager.
///
/// Without it, the compiler spells the arguments in a name such as `Counter<AtomicU32>`, and another
/// version of Rust may spell them differently. The name is the type's key in saves and checksums, and
/// decides its place in the order of iteration. The compiler's name is still accepted, as is each `alias`.
///
/// ```
/// use ecs::prelude::*;
/// use std::sync::atomic::AtomicU32;
///
/// #[derive(Component)]
/// struct Counter<T: Send + Sync + 'static>(T);
///
/// ecs::name_instance!(component Counter<AtomicU32> = "Hits", alias = "Counter<Atomic<u32>>");
///
/// assert_eq!(ecs::ComponentInfo::of::<Counter<AtomicU32>>().name(), "Hits");
/// assert_eq!(ecs::registry::find("Counter<Atomic<u32>>")?.name(), "Hits");
/// # Ok::<(), ecs::Error>(())
/// ```
///
/// The first word is `component`, `resource` or `relation`. If an instance is named several times, the name
/// that sorts first is used, and the others are aliases. Like the [registry](crate::registry), it needs
/// start-up constructors.
///
/// A type that is not generic is refused. It has the option `name`.
///
/// ```compile_fail,E0080
/// #[derive(ecs::Component)]
/// struct Counter(u32);
///
/// ecs::name_instance!(component Counter = "Hits");
/// ```
#[macro_export]
macro_rules! name_instance {
    (component $instance:ty = $name:literal $(, alias = $alias:literal)* $(,)?) => {
        $crate::__private::submit! {
            $crate::__private::InstanceName::new(<$instance as $crate::Component>::__INFO, $name, &[$($alias),*])
        }
    };
    (resource $instance:ty = $name:literal $(, alias = $alias:literal)* $(,)?) => {
        $crate::__private::submit! {
            $crate::__private::InstanceName::new(<$instance as $crate::Resource>::__INFO, $name, &[$($alias),*])
        }
    };
    (relation $instance:ty = $name:literal $(, alias = $alias:literal)* $(,)?) => {
        $crate::__private::submit! {
            $crate::__private::InstanceName::new(<$instance as $crate::Relation>::__INFO, $name, &[$($alias),*])
        }
    };
}
