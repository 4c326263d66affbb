//! Makes sure that this node's view is not behind the cluster's.

use std::time::Duration;

use node::ControllerCommand;
use rules::{
    Refusal,
    controller::{Outcome, Request},
};
use tokio::time::{Instant, sleep};
use wire::ErrorCode;

use super::Engine;

const POLL: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(5);

impl Engine {
    /// Completes once the view has all that the controller had committed when this was called.
    pub async fn catch_up(&self) -> Result<(), Refusal> {
        let behind = || Refusal::new(ErrorCode::REQUEST_TIMED_OUT, "this node has not caught up with the controller");
        let asked = self.ask_controller(|reply| ControllerCommand::Decide(Request::Generation, reply));
        let Outcome::Generation(generation) = asked.await.map_err(|_| behind())?? else {
            unreachable!("the controller answers this request with its generation")
        };
        let deadline = Instant::now() + PATIENCE;
        while self.view().catalog.generation() < generation {
            if Instant::now() >= deadline {
                return Err(behind());
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    /// What a node stored before it stopped may allow what has been forbidden since.
    pub async fn until_caught_up(&self, meanwhile: &str) {
        while let Err(refusal) = self.catch_up().await {
            tracing::warn!("{meanwhile}: {}", refusal.message);
            sleep(Duration::from_secs(1)).await;
        }
    }
}
