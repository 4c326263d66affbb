//! Stores each committed record of a topic in a database once.
