"""Plants each kind of fault in a small crate, to show that the layer check finds it."""

import unittest

from layers import check

ROOT = "#![deny(unsafe_code)]\nmod entity;\nmod schedule;\npub use entity::Entity;\npub use schedule::{Profile, Schedule};\n"
UPWARD = "`storage` (storage) uses `schedule` (schedules), of a later layer"


def faults(text: str, name: str = "storage/table.rs") -> list[str]:
    return check({"lib.rs": ROOT, name: text})


class LayerCheck(unittest.TestCase):
    def test_a_later_layer_is_found_however_it_is_named(self) -> None:
        for text in [
            "use crate::schedule::Schedule;",
            "use crate::Schedule;",
            "use crate::{entity::{self as e, Entity}, schedule::{order::{Order}}};",
            "use super::super::schedule;",
            "use super::{rows, super::schedule::*};",
            "use self::super::super::schedule as s;",
            "fn f() { crate::schedule::run::<u8>(); }",
            "fn f<'a>(_: &'a u8) { g('\"', \"//\"); crate::schedule::run('a'); }",
            "macro_rules! m { () => { $crate::schedule::run() } }",
            "mod inner { use super::super::super::schedule; }",
            "mod inner { fn f() {} } use super::super::schedule;",
        ]:
            with self.subTest(text):
                self.assertEqual(faults(f"/* a\nb */\n{text}"), [f"storage/table.rs:3: {UPWARD}"])

    def test_a_mod_file_is_one_step_from_the_root(self) -> None:
        self.assertEqual(faults("use super::schedule;", "storage/mod.rs"), [f"storage/mod.rs:1: {UPWARD}"])

    def test_earlier_layers_comments_and_strings_pass(self) -> None:
        for text in [
            "use crate::{Entity, erased::Buffer}; pub(crate) struct A; pub(super) struct B;",
            "use super::schedule; mod tests { use super::*; use super::super::schedule; }",
            "/// [`crate::Schedule`]\n/* /* nested */ crate::schedule */",
            'const A: [&str; 2] = ["\\" crate::schedule", r#"" crate::schedule"#];',
        ]:
            with self.subTest(text):
                self.assertEqual(faults(text), [])

    def test_what_would_hide_an_import_is_refused(self) -> None:
        for text in ["use crate::*;", "use crate as c;", "use super::super::{self as c};", "use crate::Other;"]:
            with self.subTest(text):
                self.assertEqual(len(faults(text)), 1)

    def test_a_feature_has_its_store_below_the_manager_and_its_calls_above(self) -> None:
        def in_manager(text: str) -> list[str]:
            feature = "mod calls; mod store; pub use calls::EventCursor;"
            return check({"lib.rs": ROOT, "event/mod.rs": feature, "manager/mod.rs": text})

        self.assertEqual(in_manager("use crate::event::{Event, store::Queue};"), [])
        self.assertIn("uses `event/calls`", in_manager("use crate::event::EventCursor;")[0])
        self.assertEqual(faults("use crate::manager::EntityManager;", "event/calls.rs"), [])
        self.assertIn("later layer", faults("use crate::manager::EntityManager;", "event/store/queue.rs")[0])

    def test_the_app_names_only_what_the_root_exports(self) -> None:
        root = ROOT + "pub mod app; pub mod prelude; #[doc(hidden)] pub mod __private; pub(crate) use entity::Slot;"

        def in_app(text: str) -> list[str]:
            return check({"lib.rs": root, "app/frame.rs": text})

        self.assertEqual(in_app("use crate::{Entity, Schedule, prelude::*}; use super::clock::Clock;"), [])
        for text in [
            "use crate::schedule::Schedule;",
            "use crate::{Entity, entity::Slot};",
            "use crate::Slot;",
            "use crate::__private::build;",
            "use super::super::entity;",
            "use crate::*;",
            "use crate as c;",
        ]:
            with self.subTest(text):
                self.assertEqual([fault.endswith("is not public API") for fault in in_app(text)], [True])
        self.assertIn("later layer", faults("use crate::app::App;")[0])

    def test_a_new_module_needs_a_layer(self) -> None:
        self.assertIn("has no layer", faults("", "physics.rs")[0])

    def test_unsafe_is_found_outside_its_modules(self) -> None:
        self.assertEqual(faults("fn f() { unsafe {} }"), [])
        self.assertEqual(faults("pub unsafe trait Event {} // unsafe {}", "event/mod.rs"), [])
        self.assertIn("must be safe code", faults("fn f() { unsafe {} }", "manager/mod.rs")[0])
        self.assertIn("lacks #![deny(unsafe_code)]", check({"lib.rs": "// #![deny(unsafe_code)]"})[0])


if __name__ == "__main__":
    unittest.main()
