//! `semel completions`.

use clap_complete::Shell;

const EXAMPLES: &str = "Examples:
  source <(semel completions bash)
  semel completions zsh > ~/.zfunc/_semel
  semel completions fish > ~/.config/fish/completions/semel.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn script(self, mut command: clap::Command) -> String {
        // In memory, since the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "semel", &mut script);
        String::from_utf8_lossy(&script).into_owned()
    }
}
