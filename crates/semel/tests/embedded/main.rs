//! A broker inside a test, as a user of `semel-server` has it, and the ready line that serves other languages.

mod clients;
mod faults;
mod host;
mod produce_command;
mod ready_line;
