package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strings"
	"time"
)

const (
	sessionTimeout    = 3 * time.Second
	heartbeatInterval = 300 * time.Millisecond
	fetchWait         = 100 * time.Millisecond
)

var orders = bufio.NewReader(os.Stdin)

// A job holds the arguments of the processor (clients/README.md).
type job struct {
	bootstrap              []string
	topic, transactionalID string
	timeout                time.Duration
}

// A transaction has begun, and stops the program at its first error.
type transaction interface {
	send(topic string, partition int32, value string)
	stage()
	end(commit bool) (committed bool)
}

func process(library string, words []string) {
	run := map[string]func(job){"franz-go": processWithFranz, "sarama": processWithSarama}[library]
	run(job{strings.Split(words[0], ","), words[1], words[2], time.Duration(number(words[3])) * time.Millisecond})
}

// obey offers one record, and follows orders until its transaction ends.
func obey(value []byte, open transaction) (committed bool) {
	fmt.Printf("record %s\n", value)
	for {
		order := strings.SplitN(strings.TrimSpace(must(orders.ReadString('\n'))), " ", 4)
		switch order[0] {
		case "send":
			open.send(order[1], int32(number(order[2])), order[3])
		case "stage":
			open.stage()
		case "commit", "abort":
			wanted := order[0] == "commit"
			if committed = open.end(wanted); committed == wanted {
				fmt.Println("done")
			} else {
				fmt.Println("aborted")
			}
			return committed
		default:
			log.Fatalf("no order is named %s", order[0])
		}
		fmt.Println("done")
	}
}
