// What the broker's routes under /api answer, as far as the pages use it.

import type { Child } from "./lib/dom.js";

/** Draws what was loaded, as often as it is called. */
export type View = () => Child;
export type Page = (query: URLSearchParams, session: Session) => Promise<View>;

type Maybe<T> = T | null;
export type At = { topic: string; partition: number };
export type Noted = { notes: string[] };
export type Client = { id: string; host: string; principal: string };

export interface Session {
  user: Maybe<string>;
  may_sign_in: boolean;
  has_authorizer: boolean;
  node_id: number;
  version: string;
  bootstrap: string;
}

export type Counter =
  | "records_in"
  | "records_out"
  | "bytes_in"
  | "bytes_out"
  | "duplicates_by_sequence"
  | "duplicates_by_message_id"
  | "commits"
  | "aborts"
  | "timeouts";

export interface NodeActivity {
  node_id: number;
  uptime_ms: number;
  disk: { total_bytes: number; available_bytes: number; is_full: boolean };
  totals: Record<Counter, number> & { commit_latency: { bounds_seconds: number[]; counts: number[] } };
  open_transactions: { transactional_id: string; client: Maybe<Client> }[];
}

export interface TopicSummary {
  name: string;
  partitions: number;
  replicas: number;
  under_replicated: number;
  leaderless: number;
  dedup_window_ms: Maybe<number>;
}

export type Topics = { topics: TopicSummary[]; offsets: [topic: string, held: number][] };

export interface Producer {
  producer_id: number;
  epoch: number;
  last_sequence: Maybe<number>;
  last_timestamp_ms: Maybe<number>;
  transaction_start_offset: Maybe<number>;
}

export interface Partition {
  partition: number;
  leader: Maybe<number>;
  replicas: number[];
  in_sync: number[];
  start_offset: Maybe<number>;
  stable_offset: Maybe<number>;
  end_offset: Maybe<number>;
}

export interface Topic extends Noted {
  name: string;
  dedup_window_ms: Maybe<number>;
  partitions: Partition[];
  settings: { name: string; value: Maybe<string>; source: string }[];
}

export interface Duplicate {
  id: string;
  key: Maybe<string>;
  partition: number;
  first_offset: number;
  offset: number;
  time_ms: number;
  client_id: string;
  client_host: string;
  producer_id: Maybe<number>;
}

export type Duplicates = Noted & { counts: { sequence: number; message_id: number }; latest: Duplicate[] };

export type Shown = { text: string; is_binary: boolean; is_cut: boolean; bytes: number };
export type Fate = "stored" | "committed" | "aborted" | "open" | "ended";

interface Written {
  offset: number;
  fate: Fate;
  time_ms: number;
  producer: Maybe<{ id: number; epoch: number; sequence: Maybe<number> }>;
}

export interface RecordRow extends Written {
  kind: "record";
  key: Maybe<Shown>;
  value: Maybe<Shown>;
  message_id: Maybe<Shown>;
  headers: [Shown, Maybe<Shown>][];
  header_count: number;
  codec: string;
}

export type MarkerRow = Written & { kind: "marker" };

export interface GapRow {
  kind: "gap";
  offset: number;
  count: number;
  cause: "duplicate" | "compaction" | "either";
  duplicate: Maybe<Duplicate>;
}

export interface Records {
  log: { start: number; end: number };
  stable_end: number;
  page: { start: number; end: number };
  rows: (RecordRow | MarkerRow | GapRow)[];
}

export interface Transaction {
  id: string;
  state: string;
  producer_id: number;
  producer_epoch: number;
  timeout_ms: number;
  coordinator: number;
  open_for_ms: Maybe<number>;
  partitions: At[];
}

export type Lag = { lag: Maybe<number>; lag_is_estimate: boolean; held: number };
export type GroupSummary = Lag & { id: string; state: string; members: number; topics: string[] };
export type Groups = Noted & { groups: GroupSummary[] };

export interface Group extends Lag, Noted {
  id: string;
  state: string;
  protocol: string;
  assignor: string;
  coordinator: number;
  members: { id: string; instance_id: Maybe<string>; client_id: string; host: string; partitions: At[] }[];
  partitions: (At & Lag & { committed_offset: Maybe<number>; end_offset: Maybe<number>; client_id: Maybe<string> })[];
}

export type Placed = At & { leader: Maybe<number>; replicas: number[]; in_sync: number[] };

export interface Cluster {
  cluster_id: string;
  controller: Maybe<number>;
  nodes: {
    id: number;
    address: string;
    rack: Maybe<string>;
    up: boolean;
    draining: boolean;
    replicas: number;
    leaders: number;
  }[];
  partitions: number;
  under_replicated: Placed[];
  leaderless: Placed[];
  moving: (At & { adding: number[]; removing: number[] })[];
}

export interface Finding {
  kind: string;
  title: string;
  summary: string;
  cure: string;
  transactional_id: Maybe<string>;
  topics: string[];
  groups: string[];
  nodes: number[];
}

export interface Diagnosis extends Noted {
  findings: Finding[];
  unchecked: { kinds: string[]; reason: string }[];
  window_ms: Maybe<number>;
}
