//! `semel sink` and its library, between a real broker and real databases.
#![cfg(target_os = "linux")]

/// Runs functions that take a `Rig` as tests, once on each database.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn postgres() {
                super::$test(super::Rig::on_postgres());
            }

            #[test]
            fn sqlite() {
                super::$test(super::Rig::on_sqlite());
            }
        }
    )+};
}

mod columns;
mod command;
mod continuity;
mod dead_letters;
mod inbox;
mod library;
mod once;
mod outages;
mod support;
mod upsert;
