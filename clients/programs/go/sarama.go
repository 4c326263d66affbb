package main

import (
	"errors"
	"iter"

	"github.com/IBM/sarama"
)

type saramaClient struct {
	bootstrap []string
	topic     string
}

func saramaConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.MaxVersion
	config.Consumer.Return.Errors = true
	return config
}

func saramaProducerConfig(idempotent bool) *sarama.Config {
	config := saramaConfig()
	config.Producer.Idempotent = idempotent
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Return.Successes = true
	// Sarama allows idempotence with one request in flight only.
	config.Net.MaxOpenRequests = 1
	return config
}

func (c saramaClient) produce(records iter.Seq[record], codec string, idempotent, byKey bool) []int64 {
	config := saramaProducerConfig(idempotent)
	if byKey {
		config.Producer.Partitioner = sarama.NewConfig().Producer.Partitioner
	}
	check(config.Producer.Compression.UnmarshalText([]byte(codec)))
	producer := must(sarama.NewSyncProducer(c.bootstrap, config))
	var sent []*sarama.ProducerMessage
	for r := range records {
		message := &sarama.ProducerMessage{
			Topic: c.topic, Partition: r.partition, Timestamp: r.timestamp,
			Key: sarama.ByteEncoder(r.key), Value: sarama.ByteEncoder(r.value),
		}
		for _, h := range r.headers {
			message.Headers = append(message.Headers, sarama.RecordHeader{Key: []byte(h.name), Value: []byte(h.value)})
		}
		sent = append(sent, message)
	}
	if failures, failed := errors.AsType[sarama.ProducerErrors](producer.SendMessages(sent)); failed {
		check(failures[0])
	}
	check(producer.Close())
	var offsets []int64
	for _, message := range sent {
		offsets = append(offsets, message.Offset)
	}
	return offsets
}

func (c saramaClient) consume(partitions []int32, from int64, count int, committed bool) []record {
	config := saramaConfig()
	config.Consumer.MaxWaitTime = fetchWait
	if committed {
		config.Consumer.IsolationLevel = sarama.ReadCommitted
	}
	consumer := must(sarama.NewConsumer(c.bootstrap, config))
	messages := make(chan *sarama.ConsumerMessage)
	for _, partition := range partitions {
		source := must(consumer.ConsumePartition(c.topic, partition, from))
		go func() { check(<-source.Errors()) }()
		go func() {
			for message := range source.Messages() {
				messages <- message
			}
		}()
	}
	var records []record
	for range count {
		message := <-messages
		r := record{message.Offset, message.Partition, message.Timestamp, message.Key, message.Value, nil}
		for _, h := range message.Headers {
			r.headers = append(r.headers, header{string(h.Key), string(h.Value)})
		}
		records = append(records, r)
	}
	return records
}

func (c saramaClient) offsets(timestamp int64) (earliest, latest, byTime int64) {
	cluster := must(sarama.NewClient(c.bootstrap, saramaConfig()))
	at := func(timestamp int64) int64 { return must(cluster.GetOffset(c.topic, 0, timestamp)) }
	return at(sarama.OffsetOldest), at(sarama.OffsetNewest), at(timestamp)
}

func (c saramaClient) admin() sarama.ClusterAdmin {
	return must(sarama.NewClusterAdmin(c.bootstrap, saramaConfig()))
}

func (c saramaClient) createTopic(partitions int32) {
	detail := &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: 1}
	check(c.admin().CreateTopic(c.topic, detail, false))
}

func (c saramaClient) deleteTopic() {
	check(c.admin().DeleteTopic(c.topic))
}

func (c saramaClient) deleteRecords(before int64) {
	check(c.admin().DeleteRecords(c.topic, map[int32]int64{0: before}))
}
