//! Whether a cluster answers, and if not, why. librdkafka by itself retries in silence.

use std::{
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::{
    ClientContext,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, RDKafkaErrorCode},
};

use crate::Settings;

const PATIENCE: Duration = Duration::from_secs(8);
/// Time to try every address of a name.
const PATIENCE_IF_REFUSED: Duration = Duration::from_secs(1);
const STEP: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
#[error("cannot reach a broker at {address}: {cause}")]
pub struct Unreachable {
    pub address: String,
    pub cause: String,
    /// Waiting will not help: the settings or the credentials are wrong.
    pub lasting: bool,
}

/// A consumer's context that keeps the latest reason for a failed connection. It hears only while the consumer is polled.
#[derive(Default)]
pub struct Complaints {
    latest: Mutex<Option<(String, bool)>>,
    all_were_down: AtomicBool,
}

impl Complaints {
    /// What has gone wrong since the last call.
    pub fn take(&self, settings: &Settings) -> Option<Unreachable> {
        self.latest.lock().take().map(|(cause, lasting)| settings.unreachable(&cause, lasting))
    }
}

impl ClientContext for Complaints {
    fn error(&self, error: KafkaError, reason: &str) {
        let lasting = match error.rdkafka_error_code() {
            // It follows the real reason, and would hide it.
            Some(RDKafkaErrorCode::AllBrokersDown) => return self.all_were_down.store(true, Relaxed),
            Some(RDKafkaErrorCode::PartitionEOF) => return,
            // A broker that goes down during the exchange is reported under the same code.
            Some(RDKafkaErrorCode::Authentication) => !reason.contains("Local: "),
            _ => reason.contains("certificate verify failed"),
        };
        *self.latest.lock() = Some((reason.into(), lasting));
    }
}

impl ConsumerContext for Complaints {}

impl Settings {
    /// Waits until a broker answers, and returns the cluster's id. Gives up within 10 s.
    pub fn reach(&self) -> Result<String, Unreachable> {
        let mut config = self.config();
        let probe: BaseConsumer<Complaints> = config
            .remove("group.id")
            .create_with_context(Complaints::default())
            .map_err(|error| self.unreachable(&error.to_string(), true))?;
        let outcome = self.await_answer(&probe);
        // Closing waits for a name lookup, however long that hangs.
        let (closed, closing) = mpsc::channel::<()>();
        thread::spawn(move || drop((probe, closed)));
        let _ = closing.recv_timeout(Duration::from_secs(1));
        outcome
    }

    fn await_answer(&self, probe: &BaseConsumer<Complaints>) -> Result<String, Unreachable> {
        let started = Instant::now();
        let mut failure = self.unreachable("it does not answer; check the address and security.protocol", false);
        while started.elapsed() < PATIENCE && !failure.lasting {
            if let Some(cluster) = probe.client().fetch_cluster_id(STEP) {
                return Ok(cluster);
            }
            probe.poll(STEP);
            failure = probe.context().take(self).unwrap_or(failure);
            let is_refused =
                probe.context().all_were_down.load(Relaxed) && failure.cause.contains("Connection refused");
            if is_refused && started.elapsed() > PATIENCE_IF_REFUSED {
                break;
            }
        }
        Err(failure)
    }

    fn unreachable(&self, cause: &str, lasting: bool) -> Unreachable {
        Unreachable { address: self.bootstrap().into(), cause: self.redact(cause), lasting }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_closed_port_is_named_with_the_cause() {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let failure = Settings::new(&address).reach().unwrap_err();
        let said = failure.to_string();
        assert!(said.contains(&address) && said.contains("Connection refused") && !failure.lasting, "{said}");
    }

    #[test]
    fn settings_that_cannot_work_are_a_lasting_failure() {
        let mut settings = Settings::new("127.0.0.1:1");
        settings.assign("security.protocol=ssl").unwrap();
        settings.assign("ssl.ca.location=/no/such/file").unwrap();
        let failure = settings.reach().unwrap_err();
        assert!(failure.lasting && failure.cause.contains("ssl.ca.location"), "{failure}");
    }
}
