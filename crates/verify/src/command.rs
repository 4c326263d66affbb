//! From what the user asked for to the reports. A run is judged from its file, exactly as a saved history is.

use std::{
    env,
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{
    Error, Plan, Verdict,
    check::{self, Report},
    report::{
        destination::{Destination, ensure_distinct},
        json, page, text,
    },
    run::Subject,
};

pub struct Outcome {
    pub verdict: Verdict,
    pub text: String,
    /// A report that could not be written, which must not cost the verdict.
    pub failure: Option<Error>,
}

type Render = fn(&Report) -> String;

/// The files that the reports go to.
pub struct Reports(Vec<(Destination, Render)>);

impl Reports {
    pub fn claim(json: Option<&Path>, html: Option<&Path>) -> Result<Self, Error> {
        let wanted = [(json, json::render as Render), (html, page::render)].into_iter();
        let claimed = wanted.filter_map(|(path, render)| Some(Destination::claim(path?).map(|file| (file, render))));
        claimed.collect::<Result<_, _>>().map(Self)
    }

    pub fn check(self, history: &Path) -> Result<Outcome, Error> {
        self.spare(history)?;
        let bad = |cause| Error::History { path: history.into(), cause };
        let file = File::open(history).map_err(|error| bad(error.into()))?;
        let report = check::check(BufReader::with_capacity(1 << 16, file)).map_err(bad)?;
        let failures = self.0.into_iter().filter_map(|(mut file, render)| file.write(&render(&report)).err());
        // Collected, so that one failure does not keep the other reports from being written.
        let failure = Vec::from_iter(failures).pop();
        Ok(Outcome { verdict: report.verdict(), text: text::render(&report), failure })
    }

    pub fn run(self, plan: &Plan, interrupted: &AtomicBool) -> Result<Outcome, Error> {
        let directory = tempfile::Builder::new().prefix("semel-verify-").tempdir();
        let mut directory = directory.map_err(|cause| Error::Write { path: env::temp_dir(), cause })?;
        let path: PathBuf = plan.history.clone().unwrap_or_else(|| directory.path().join("history.jsonl"));
        if path.exists() && !path.is_file() {
            return Err(Error::Usage(format!(
                "{} must be a plain file, since the history is read back",
                path.display()
            )));
        }
        let mut history = Destination::claim(&path)?;
        self.spare(&path)?;

        Subject::reach(plan, directory.path())?.test(plan, &mut history, interrupted)?;
        let mut outcome = self.check(&path)?;
        let is_wanted =
            outcome.verdict == Verdict::Fail || (outcome.verdict != Verdict::Pass && !interrupted.load(Relaxed));
        if is_wanted && directory.path().read_dir().is_ok_and(|mut files| files.next().is_some()) {
            directory.disable_cleanup(true);
            outcome.text.insert_str(0, &format!("{:<15}{}\n", "kept in", directory.path().display()));
        }
        Ok(outcome)
    }

    fn spare(&self, history: &Path) -> Result<(), Error> {
        ensure_distinct(self.0.iter().map(|(file, _)| file.path()).chain([history]))
    }
}
