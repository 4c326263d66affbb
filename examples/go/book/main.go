// Book books each transfer as a debit and a credit, in a transaction: book BOOTSTRAP INSTANCE.
//
// Any error ends it. Its next start aborts what was open, and reads on from the last commit.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	log.Fatal(book(context.Background(), os.Args[1], os.Args[2]))
}

func book(ctx context.Context, bootstrap, instance string) error {
	session, err := kgo.NewGroupTransactSession(
		kgo.SeedBrokers(strings.Split(bootstrap, ",")...),
		kgo.TransactionalID(instance),
		kgo.ConsumerGroup("bookkeepers"),
		// A restart takes its partitions back without waiting for the old session to end.
		kgo.InstanceID(instance),
		kgo.ConsumeTopics("transfers"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
	)
	if err != nil {
		return err
	}
	defer session.Close()
	// Aborts what was open now, or its offsets would hold up the first poll until it times out.
	if _, _, err := session.Client().ProducerID(ctx); err != nil {
		return err
	}

	for {
		transfers := session.PollRecords(ctx, 500)
		if err := transfers.Err(); err != nil {
			return err
		}
		var entries []*kgo.Record
		for _, transfer := range transfers.Records() {
			payee, cents, _ := strings.Cut(string(transfer.Value), " ")
			entries = append(entries,
				&kgo.Record{Topic: "entries", Key: transfer.Key, Value: []byte("-" + cents)},
				&kgo.Record{Topic: "entries", Key: []byte(payee), Value: []byte("+" + cents)})
		}
		if err := session.Begin(); err != nil {
			return err
		}
		if err := session.ProduceSync(ctx, entries...).FirstErr(); err != nil {
			return err
		}
		// Commits the offsets too. After a rebalance it aborts instead, and rewinds.
		committed, err := session.End(ctx, kgo.TryCommit)
		if err != nil {
			return err
		}
		if committed {
			fmt.Println("booked", transfers.NumRecords())
		}
	}
}
