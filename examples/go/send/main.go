// Send is an idempotent producer: send BOOTSTRAP, with lines of ID FROM TO CENTS on standard input.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	if err := send(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func send(bootstrap string) error {
	// franz-go is idempotent, and chooses partitions as Java does, unless it is told otherwise.
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(bootstrap, ",")...))
	if err != nil {
		return err
	}
	defer client.Close()

	var records []*kgo.Record
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		fields := strings.SplitN(lines.Text(), " ", 3)
		if len(fields) < 3 {
			return fmt.Errorf("expected ID FROM TO CENTS, not %q", lines.Text())
		}
		records = append(records, &kgo.Record{
			Topic: "transfers",
			Key:   []byte(fields[1]),
			Value: []byte(fields[2]),
			// Idempotence covers the client's retries. This id covers running it all again.
			Headers: []kgo.RecordHeader{{Key: "Idempotency-Key", Value: []byte(fields[0])}},
		})
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if err := client.ProduceSync(context.Background(), records...).FirstErr(); err != nil {
		return err
	}
	fmt.Println("acknowledged", len(records))
	return nil
}
