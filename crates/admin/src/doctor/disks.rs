//! Disks that are running out.

use wire::{
    ErrorCode,
    messages::describe_log_dirs::DescribeLogDirsRequest,
    observations::{Disk, Observations},
};

use super::{Diagnosis, Finding, Kind};
use crate::{Client, Error, error::Subject, words::size};

const CURE: &str = "free or add space, shorten a topic's retention with `semel topic alter --set retention.ms=MS TOPIC`, \
                    or delete topics.";

pub fn examine(
    client: &mut Client,
    node: i32,
    observed: &Result<Option<Observations>, Error>,
    min_free_percent: Option<u8>,
    diagnosis: &mut Diagnosis,
) {
    let disks = match observed {
        Ok(Some(seen)) => Ok(vec![seen.disk]),
        _ => log_dirs(client, node),
    };
    match disks {
        Ok(disks) if disks.iter().any(|disk| disk.total_bytes > 0 || disk.is_full) => {
            diagnosis.findings.extend(disks.into_iter().filter_map(|disk| judge(node, disk, min_free_percent)));
        }
        Ok(_) => diagnosis.skip(&[Kind::FillingDisk], format!("node {node} does not tell its disk's size")),
        Err(error) => diagnosis.skip(&[Kind::FillingDisk], error.to_string()),
    }
}

fn log_dirs(client: &mut Client, node: i32) -> Result<Vec<Disk>, Error> {
    let described = client.call_node(node, &DescribeLogDirsRequest::default())?;
    Subject::Node(&node.to_string()).check(described.error_code, &None)?;
    let disks = described.results.iter().filter(|dir| dir.error_code == ErrorCode::NONE).map(|dir| Disk {
        total_bytes: dir.total_bytes.max(0) as u64,
        available_bytes: dir.usable_bytes.max(0) as u64,
        is_full: false,
    });
    Ok(disks.collect())
}

fn judge(
    node: i32,
    Disk { total_bytes, available_bytes, is_full }: Disk,
    min_free_percent: Option<u8>,
) -> Option<Finding> {
    let summary = if is_full {
        format!("Node {node} has run out of disk, and refuses writes.")
    } else if available_bytes < least_free_bytes(total_bytes, min_free_percent) {
        let (available, total) = (size(available_bytes), size(total_bytes));
        format!("Node {node} has {available} of {total} free. Once its disk is full, it takes no more writes.")
    } else {
        return None;
    };
    Some(Finding { nodes: vec![node], ..Finding::new(Kind::FillingDisk, summary, CURE) })
}

/// A tenth of a large disk is still plenty.
fn least_free_bytes(total_bytes: u64, percent: Option<u8>) -> u64 {
    match percent {
        Some(percent) => total_bytes / 100 * u64::from(percent),
        None => (10 << 30).clamp(total_bytes / 50, total_bytes / 10),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_disk_may_have_a_smaller_share_free() {
        let is_named = |available: u64, total: u64| {
            judge(1, Disk { total_bytes: total << 30, available_bytes: available << 30, is_full: false }, None)
                .is_some()
        };
        assert!(is_named(4, 50) && is_named(9, 250) && is_named(190, 10_000));
        assert!(!is_named(6, 50) && !is_named(11, 250) && !is_named(210, 10_000));
    }
}
