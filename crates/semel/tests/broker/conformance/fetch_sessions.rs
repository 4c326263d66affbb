//! Incremental fetches: a reader names, and is told, only what has changed.

use wire::messages::fetch::{FetchRequest, FetchResponse, ForgottenTopic};

use crate::support::*;

/// A partition's index and the base offsets of its batches.
type News = Vec<(i32, Answer<Vec<i64>>)>;

struct Reader<'a> {
    client: &'a Client,
    template: FetchRequest,
}

impl<'a> Reader<'a> {
    fn open(client: &'a Client, full: FetchRequest) -> (Self, News) {
        let response = client.call(&FetchRequest { session_epoch: 0, ..full.clone() });
        assert_ne!(response.session_id, 0);
        let template = FetchRequest { session_id: response.session_id, session_epoch: 0, topics: Vec::new(), ..full };
        (Self { client, template }, news(response))
    }

    fn next_request(&mut self, moved: &[(&Partition, i64)]) -> FetchRequest {
        self.template.session_epoch += 1;
        let topics = if moved.is_empty() { Vec::new() } else { fetch_request(moved, Uncommitted).topics };
        FetchRequest { topics, ..self.template.clone() }
    }

    fn fetch(&mut self, moved: &[(&Partition, i64)]) -> News {
        news(self.client.call(&self.next_request(moved)))
    }

    fn forget(&mut self, partition: &Partition) -> FetchResponse {
        let Partition { topic, topic_id, index } = partition.clone();
        let forgotten_topics_data = vec![ForgottenTopic { topic, topic_id, partitions: vec![index] }];
        self.client.call(&FetchRequest { forgotten_topics_data, ..self.next_request(&[]) })
    }
}

fn news(response: FetchResponse) -> News {
    assert_eq!(response.error_code, ErrorCode::NONE);
    let partitions = response.responses.iter().flat_map(|topic| &topic.partitions);
    partitions.map(|data| (data.partition_index, answer(data.error_code, Fetched::from(data).base_offsets()))).collect()
}

#[test]
fn only_what_has_changed_is_told() {
    let broker = Broker::start();
    for version in [7, 12, 18] {
        let ([idle, busy], client) = (broker.partitions(), broker.at::<FetchRequest>(version));
        let (mut reader, first) = Reader::open(&client, fetch_request(&[(&idle, 0), (&busy, 0)], Uncommitted));
        assert_eq!(first, [(0, Ok(vec![])), (1, Ok(vec![]))]);
        assert_eq!(reader.fetch(&[]), []);
        broker.append(&busy, &["a"]);
        assert_eq!(reader.fetch(&[]), [(1, Ok(vec![0]))]);
        assert_eq!(reader.fetch(&[]), [(1, Ok(vec![0]))], "the reader has not moved on");
        assert_eq!(reader.fetch(&[(&busy, 1)]), []);
        broker.delete_records(&busy, 1).unwrap();
        assert_eq!(reader.fetch(&[]), [(1, Ok(vec![]))], "the log's start has moved");
        assert_eq!(reader.fetch(&[(&idle, 5)]), [(0, Err(ErrorCode::OFFSET_OUT_OF_RANGE))]);
        assert_eq!(reader.fetch(&[]), [(0, Err(ErrorCode::OFFSET_OUT_OF_RANGE))]);
        assert_eq!(reader.fetch(&[(&idle, 0)]), [(0, Ok(vec![]))]);
    }
}

#[test]
fn a_waiting_fetch_is_woken_by_a_partition_that_it_does_not_name() {
    let broker = Broker::start();
    let ([idle, busy], client) = (broker.partitions(), broker.new_connection());
    let (mut reader, _) = Reader::open(&client, fetch_request(&[(&idle, 0), (&busy, 0)], Uncommitted));
    for offset in 0..20 {
        assert_eq!(reader.fetch(&[(&busy, offset)]), []);
        let waiting = client.send(&FetchRequest { max_wait_ms: 600_000, ..reader.next_request(&[]) });
        broker.append(&busy, &["a"]);
        assert_eq!(news(client.receive(waiting)), [(1, Ok(vec![offset]))]);
    }
}

#[test]
fn partitions_take_turns_under_a_limit_on_bytes() {
    let broker = Broker::start();
    let partitions: [_; 3] = broker.partitions();
    partitions.iter().for_each(|partition| broker.append(partition, &["a"]));
    let positions = partitions.each_ref().map(|partition| (partition, 0));
    let (mut reader, _) =
        Reader::open(&broker, FetchRequest { max_bytes: 1, ..fetch_request(&positions, Uncommitted) });
    let mut served = Vec::from_iter((0..3).flat_map(|_| reader.fetch(&[])));
    served.sort_by_key(|(index, _)| *index);
    assert_eq!(served, [(0, Ok(vec![0])), (1, Ok(vec![0])), (2, Ok(vec![0]))]);
}

#[test]
fn partitions_come_and_go_and_the_session_ends_with_the_last() {
    let broker = Broker::start();
    let [first, second] = broker.partitions();
    let (mut reader, _) = Reader::open(&broker, fetch_request(&[(&first, 0)], Uncommitted));
    assert_eq!(reader.fetch(&[(&second, 0)]), [(1, Ok(vec![]))]);
    broker.append(&first, &["a"]);
    assert_eq!(news(reader.forget(&first)), []);
    assert_eq!(reader.forget(&second).session_id, 0);
    assert_eq!(broker.call(&reader.next_request(&[])).error_code, ErrorCode::FETCH_SESSION_ID_NOT_FOUND);
}

#[test]
fn a_request_must_fit_its_session() {
    let broker = Broker::start();
    let (mut reader, _) = Reader::open(&broker, fetch_request(&[(&broker.partition(), 0)], Uncommitted));
    let next = reader.next_request(&[]);
    let code = |session_epoch| broker.call(&FetchRequest { session_epoch, ..next.clone() }).error_code;
    assert_eq!(code(2), ErrorCode::INVALID_FETCH_SESSION_EPOCH);
    assert_eq!([code(1), code(1)], [ErrorCode::NONE, ErrorCode::INVALID_FETCH_SESSION_EPOCH]);
    assert_eq!([code(-1), code(2)], [ErrorCode::NONE, ErrorCode::FETCH_SESSION_ID_NOT_FOUND]);
}

#[test]
fn a_quiet_partition_tells_of_its_deletion() {
    let broker = Broker::start();
    let partition = broker.partition();
    let (mut reader, _) = Reader::open(&broker, fetch_request(&[(&partition, 0)], Uncommitted));
    assert_eq!(reader.fetch(&[]), []);
    broker.delete_topic(&partition.topic).unwrap();
    eventually("the reader gets an error", || matches!(reader.fetch(&[])[..], [(0, Err(_))]));
}
