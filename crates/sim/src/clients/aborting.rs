//! An operator who aborts a transaction through any node, while its producer goes on and may commit.

use fastrand::Rng;
use node::{CONTROLLER, Command, Finding, Question};
use rules::transactions::{Abort, AbortRequest};
use store::GroupId;

use super::{Link, Shift, UNANSWERED};
use crate::{Milestone, history::TransactionId, invariant::Checked, machine::Front};

/// `named` is the request's transaction, if no other can have its epoch.
pub async fn run(
    shift: Shift,
    mut random: Rng,
    shard: GroupId,
    request: AbortRequest,
    named: Option<TransactionId>,
) -> Checked {
    let world = &shift.world;
    world.runtime.sleep(random.i64(0..30)).await;
    let abort = async move |front: &Front| match front
        .process
        .command(shard, |reply| Command::Ask(Question::Abort(request), reply))
        .await
    {
        Ok(Finding::Abort(found)) => found.map_err(|refusal| refusal.code),
        _ => Err(UNANSWERED),
    };
    let answer = Link::new(world).call(CONTROLLER, abort).await;
    world.trace(format_args!("an operator's {request:?} gets {answer:?}"));
    if let (Ok(Abort::Aborted(_)), Some(transaction)) = (answer, named) {
        world.reach(Milestone::AbortedByOperator);
        world.history.borrow_mut().transactions.conclude(transaction, false, "an operator's abort")?;
    }
    Ok(())
}
