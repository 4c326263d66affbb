package main

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

type franzTransaction struct{ session *kgo.GroupTransactSession }

func processWithFranz(work job) {
	session := must(kgo.NewGroupTransactSession(
		kgo.SeedBrokers(work.bootstrap...),
		kgo.TransactionalID(work.transactionalID),
		kgo.TransactionTimeout(work.timeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.ConsumerGroup(work.topic),
		kgo.ConsumeTopics(work.topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(fetchWait),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeatInterval),
	))
	_, _, err := session.Client().ProducerID(ctx)
	check(err)
	fmt.Println("ready")
	for {
		fetches := session.PollRecords(ctx, 1)
		check(fetches.Err())
		for _, message := range fetches.Records() {
			check(session.Begin())
			obey(message.Value, franzTransaction{session})
		}
	}
}

func (t franzTransaction) send(topic string, partition int32, value string) {
	message := &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	check(t.session.ProduceSync(ctx, message).FirstErr())
}

// The session stages offsets as part of a commit, and rewinds as part of an abort.
func (t franzTransaction) stage() {}

func (t franzTransaction) end(commit bool) bool {
	return must(t.session.End(ctx, kgo.TransactionEndTry(commit)))
}
