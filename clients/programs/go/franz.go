package main

import (
	"context"
	"iter"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

var ctx = context.Background()

var franzCodecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

type franzClient struct {
	bootstrap []string
	topic     string
}

func (c franzClient) connect(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(c.bootstrap...))...))
}

func (c franzClient) produce(records iter.Seq[record], codec string, idempotent, byKey bool) []int64 {
	options := []kgo.Opt{
		// An out-of-order error that it recovers from is logged at this level.
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelInfo, nil)),
		kgo.AllowAutoTopicCreation(),
		kgo.UnknownTopicRetries(-1),
		// The proxy accepts and hangs up while the broker is down, which otherwise reads as missing TLS.
		kgo.AlwaysRetryEOF(),
		kgo.ProducerBatchCompression(franzCodecs[codec]),
		// The defaults wait seconds after each fault.
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
	}
	if !byKey {
		options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	}
	if !idempotent {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	producer := c.connect(options...)
	defer producer.Close()
	var sent []*kgo.Record
	for r := range records {
		message := &kgo.Record{
			Topic: c.topic, Partition: r.partition, Timestamp: r.timestamp, Key: r.key, Value: r.value,
		}
		for _, h := range r.headers {
			message.Headers = append(message.Headers, kgo.RecordHeader{Key: h.name, Value: []byte(h.value)})
		}
		sent = append(sent, message)
		producer.Produce(ctx, message, func(_ *kgo.Record, err error) { check(err) })
	}
	check(producer.Flush(ctx))
	var offsets []int64
	for _, message := range sent {
		offsets = append(offsets, message.Offset)
	}
	return offsets
}

func (c franzClient) consume(partitions []int32, from int64, count int, committed bool) []record {
	starts := map[int32]kgo.Offset{}
	for _, partition := range partitions {
		starts[partition] = kgo.NewOffset().At(from)
	}
	options := []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{c.topic: starts}),
		kgo.FetchMaxWait(fetchWait),
	}
	if committed {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	consumer := c.connect(options...)
	defer consumer.Close()
	var records []record
	for len(records) < count {
		fetches := consumer.PollFetches(ctx)
		check(fetches.Err())
		for _, message := range fetches.Records() {
			r := record{message.Offset, message.Partition, message.Timestamp, message.Key, message.Value, nil}
			for _, h := range message.Headers {
				r.headers = append(r.headers, header{h.Key, string(h.Value)})
			}
			records = append(records, r)
		}
	}
	return records
}

func (c franzClient) offsets(timestamp int64) (earliest, latest, byTime int64) {
	admin := kadm.NewClient(c.connect())
	first := func(listed kadm.ListedOffsets, err error) int64 {
		check(err)
		check(listed.Error())
		return listed[c.topic][0].Offset
	}
	return first(admin.ListStartOffsets(ctx, c.topic)),
		first(admin.ListEndOffsets(ctx, c.topic)),
		first(admin.ListOffsetsAfterMilli(ctx, timestamp, c.topic))
}

func (c franzClient) createTopic(partitions int32) {
	const defaultReplicas = -1
	check(must(kadm.NewClient(c.connect()).CreateTopic(ctx, partitions, defaultReplicas, nil, c.topic)).Err)
}

func (c franzClient) deleteTopic() {
	check(must(kadm.NewClient(c.connect()).DeleteTopic(ctx, c.topic)).Err)
}

func (c franzClient) deleteRecords(before int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(c.topic, 0, before, -1)
	check(must(kadm.NewClient(c.connect()).DeleteRecords(ctx, offsets)).Error())
}
