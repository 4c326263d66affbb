-- An application adds a row here in the same transaction as its own change.
CREATE TABLE outbox (
    payment_id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    account text NOT NULL,
    amount numeric(20, 2) NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    sent boolean NOT NULL DEFAULT false
);
CREATE INDEX ON outbox (created_at) WHERE NOT sent;

-- No unique constraint, so nothing here would stop or hide a duplicate.
CREATE TABLE ledger (
    payment_id uuid NOT NULL,
    account text NOT NULL,
    amount numeric(20, 2) NOT NULL,
    created_at timestamptz NOT NULL
);
