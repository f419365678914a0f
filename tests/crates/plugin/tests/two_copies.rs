//! A manager that reaches a `cdylib` with its own copy of `ecs` is refused there, and stays as it was.
#![cfg(all(unix, not(miri)))]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CString, c_char, c_int, c_void};

use plugin::{Health, ROUTES, Shared, take_route};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

type TakeRoute = fn(usize, &mut Shared) -> Option<&'static str>;

/// `take_route` in the `cdylib`, which Cargo builds beside this test.
fn in_other_copy() -> TakeRoute {
    const RTLD_NOW: c_int = 2;
    let path = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}plugin{DLL_SUFFIX}"));
    let path = CString::new(path.into_os_string().into_encoded_bytes()).unwrap();
    // SAFETY: both strings end in a zero, and the library is never closed. It comes from the same
    // compiler run as the one that is linked, so the function has this type and ABI.
    unsafe {
        let library = dlopen(path.as_ptr(), RTLD_NOW);
        assert!(!library.is_null(), "{path:?} does not open");
        let function = dlsym(library, c"take_route".as_ptr());
        assert!(!function.is_null());
        std::mem::transmute::<*mut c_void, TakeRoute>(function)
    }
}

#[test]
fn every_route_is_refused_in_another_copy_and_works_in_its_own() {
    let in_other_copy = in_other_copy();
    for (route, (name, _)) in ROUTES.iter().enumerate() {
        let mut shared = Shared::default();
        let before = shared.world.checksum().unwrap();
        let message = in_other_copy(route, &mut shared).unwrap_or_else(|| panic!("{name} is not refused"));
        assert!(message.contains("another copy of `ecs`"), "{name}: {message}");
        assert_eq!(shared.world.checksum().unwrap(), before, "{name}");
        assert_eq!(shared.world.get_component::<Health>(shared.entity).unwrap(), &Health(7));
        assert_eq!(take_route(route, &mut shared), None, "{name}");
    }
}
