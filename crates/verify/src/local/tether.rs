//! Starts children that the kernel kills when this process ends, even paused ones.
//!
//! Only the child can ask for that, so it starts as `semel tether`, asks, and then becomes the real command.

use std::{
    convert::Infallible,
    env,
    ffi::OsString,
    io,
    os::unix::process::{CommandExt, parent_id},
    path::PathBuf,
    process::{self, Child, Command},
    sync::mpsc::{self, Sender},
    thread,
};

use rustix::process::{Signal, set_parent_process_death_signal};

pub struct Launcher {
    program: PathBuf,
    orders: Sender<(Command, Sender<io::Result<Child>>)>,
}

impl Launcher {
    /// To the kernel a parent is the thread that spawned, so one thread spawns all, and lasts as long as this does.
    pub fn new(program: PathBuf) -> Self {
        let (orders, received) = mpsc::channel();
        let launcher = Self { program, orders };
        thread::spawn(move || {
            for (mut command, reply) in received {
                let _ = reply.send(command.spawn());
            }
        });
        launcher
    }

    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        // In a group of its own, so that Ctrl-C does not look like a node that ended by itself.
        command.args(["tether", &process::id().to_string(), "--"]).args(arguments).process_group(0);
        // They are meant for the user's own broker.
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"KAFKA_")) {
            command.env_remove(name);
        }
        command
    }

    pub fn spawn(&self, command: Command) -> io::Result<Child> {
        let (reply, replied) = mpsc::channel();
        let _ = self.orders.send((command, reply));
        replied.recv().expect("the thread lasts as long as the launcher")
    }
}

/// The child's side: runs this program anew with `arguments`, to be killed when `parent` ends.
pub fn become_tethered(parent: u32, arguments: &[OsString]) -> io::Result<Infallible> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    if parent_id() != parent {
        return Err(io::Error::other(format!("process {parent} is not the parent, or has ended")));
    }
    Err(Command::new(env::current_exe()?).args(arguments).exec())
}
