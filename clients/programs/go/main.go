// The common command line (clients/README.md) on franz-go or sarama, named by a first argument.
// With "process" before that name, it is the processor instead.
package main

import (
	"bufio"
	"fmt"
	"iter"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A client stops the program at its first error.
type client interface {
	produce(records iter.Seq[record], codec string, idempotent, byKey bool) (offsets []int64)
	consume(partitions []int32, from int64, count int, committed bool) []record
	offsets(timestamp int64) (earliest, latest, byTime int64)
	createTopic(partitions int32)
	deleteTopic()
	deleteRecords(before int64)
}

func main() {
	if os.Args[1] == "process" {
		process(os.Args[2], os.Args[3:])
		return
	}
	library, bootstrap, command, topic := os.Args[1], strings.Split(os.Args[2], ","), os.Args[3], os.Args[4]
	words := os.Args[5:]
	chosen := map[string]client{
		"franz-go": franzClient{bootstrap, topic},
		"sarama":   saramaClient{bootstrap, topic},
	}[library]
	output := bufio.NewWriter(os.Stdout)
	switch command {
	case "produce":
		for _, offset := range chosen.produce(readRecords, words[0], words[1] == "idempotent", slices.Contains(words, "by-key")) {
			fmt.Fprintln(output, offset)
		}
	case "consume":
		var partitions []int32
		for partition := range strings.SplitSeq(words[0], ",") {
			partitions = append(partitions, int32(number(partition)))
		}
		from, count, committed := number(words[1]), int(number(words[2])), words[3] == "read_committed"
		for _, consumed := range chosen.consume(partitions, from, count, committed) {
			fmt.Fprintln(output, consumed.line())
		}
	case "offsets":
		earliest, latest, byTime := chosen.offsets(number(words[0]))
		fmt.Fprintf(output, "%d\n%d\n%d\n", earliest, latest, byTime)
	case "create-topic":
		chosen.createTopic(int32(number(words[0])))
	case "delete-topic":
		chosen.deleteTopic()
	case "delete-records":
		chosen.deleteRecords(number(words[0]))
	default:
		log.Fatalf("no command is named %s", command)
	}
	check(output.Flush())
}

func number(text string) int64 {
	return must(strconv.ParseInt(text, 10, 64))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
