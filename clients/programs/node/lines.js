// Records as lines of text.
const NULL = "\\N";

const nullable = (field) => (field === NULL ? null : field);

export function parse(line) {
  const [partition, timestamp, key, value, ...rest] = line.split("\t");
  const headers = {};
  for (let at = 0; at < rest.length; at += 2) {
    headers[rest[at]] = rest[at + 1];
  }
  return {
    partition: Number(partition),
    timestamp: Number(timestamp),
    key: nullable(key),
    value: nullable(value),
    headers,
  };
}

export function format(partition, { offset, timestamp, key, value, headers }) {
  const fields = [offset, partition, timestamp, key ?? NULL, value ?? NULL];
  return [...fields, ...Object.entries(headers).flat()].join("\t");
}
