package main

import (
	"fmt"
	"sync"

	"github.com/IBM/sarama"
)

type saramaProcessor struct {
	// Sarama reads each partition on a goroutine of its own, and they share the producer.
	turn     sync.Mutex
	producer sarama.SyncProducer
}

type saramaTransaction struct {
	producer   sarama.SyncProducer
	message    *sarama.ConsumerMessage
	membership *sarama.ConsumerGroupMetadata
}

func processWithSarama(work job) {
	config := saramaProducerConfig(true)
	config.Producer.Transaction.ID = work.transactionalID
	config.Producer.Transaction.Timeout = work.timeout
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Consumer.MaxWaitTime = fetchWait
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Enable = false
	config.Consumer.Group.Session.Timeout = sessionTimeout
	config.Consumer.Group.Heartbeat.Interval = heartbeatInterval
	processor := &saramaProcessor{producer: must(sarama.NewSyncProducer(work.bootstrap, config))}
	fmt.Println("ready")
	group := must(sarama.NewConsumerGroup(work.bootstrap, work.topic, config))
	for {
		check(group.Consume(ctx, []string{work.topic}, processor))
	}
}

func (*saramaProcessor) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaProcessor) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (p *saramaProcessor) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	membership := &sarama.ConsumerGroupMetadata{
		GroupID: claim.Topic(), GenerationID: session.GenerationID(), MemberID: session.MemberID(),
	}
	for message := range claim.Messages() {
		for committed := false; !committed; {
			if session.Context().Err() != nil {
				return nil
			}
			p.turn.Lock()
			check(p.producer.BeginTxn())
			committed = obey(message.Value, saramaTransaction{p.producer, message, membership})
			p.turn.Unlock()
		}
	}
	return nil
}

func (t saramaTransaction) send(topic string, partition int32, value string) {
	message := &sarama.ProducerMessage{Topic: topic, Partition: partition, Value: sarama.StringEncoder(value)}
	_, _, err := t.producer.SendMessage(message)
	check(err)
}

func (t saramaTransaction) stage() {
	check(t.producer.AddMessageToTxnWithGroupMetadata(t.message, t.membership, nil))
}

func (t saramaTransaction) end(commit bool) bool {
	if commit {
		check(t.producer.CommitTxn())
	} else {
		check(t.producer.AbortTxn())
	}
	return commit
}
