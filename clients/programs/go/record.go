package main

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const null = `\N`

type header struct{ name, value string }

type record struct {
	offset     int64
	partition  int32
	timestamp  time.Time
	key, value []byte
	headers    []header
}

// readRecords yields each line of stdin as it arrives.
func readRecords(yield func(record) bool) {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if !yield(parse(lines.Text())) {
			return
		}
	}
	check(lines.Err())
}

func parse(line string) record {
	fields := strings.Split(line, "\t")
	parsed := record{
		partition: int32(number(fields[0])),
		timestamp: time.UnixMilli(number(fields[1])),
		key:       fromField(fields[2]),
		value:     fromField(fields[3]),
	}
	for pair := range slices.Chunk(fields[4:], 2) {
		parsed.headers = append(parsed.headers, header{pair[0], pair[1]})
	}
	return parsed
}

func (r record) line() string {
	line := fmt.Sprintf("%d\t%d\t%d\t%s\t%s",
		r.offset, r.partition, r.timestamp.UnixMilli(), toField(r.key), toField(r.value))
	for _, h := range r.headers {
		line += "\t" + h.name + "\t" + h.value
	}
	return line
}

func fromField(field string) []byte {
	if field == null {
		return nil
	}
	return []byte(field)
}

func toField(data []byte) string {
	if data == nil {
		return null
	}
	return string(data)
}
