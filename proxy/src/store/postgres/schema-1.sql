-- Times are seconds since 1970, unless they are a timestamptz. `site` is the site's name. Text that
-- may hold a NUL is bytea. A `name_id` is a hash of the `name`, which may be too long for an index.

CREATE TABLE crawlsight.findings (
    site text NOT NULL,
    check_id text NOT NULL,
    agent text NOT NULL,
    path_id bigint NOT NULL,
    last_seen bigint NOT NULL,
    json text NOT NULL,
    PRIMARY KEY (site, check_id, agent, path_id)
);

CREATE TABLE crawlsight.pins (
    site text PRIMARY KEY,
    pinned_at bigint NOT NULL,
    robots bytea NOT NULL
);

-- `place` is `first_seen`, or more where that keeps the versions in the order of their writing.
CREATE TABLE crawlsight.robots_history (
    site text NOT NULL,
    place bigint NOT NULL,
    first_seen bigint NOT NULL,
    robots bytea NOT NULL,
    PRIMARY KEY (site, place)
);

CREATE TABLE crawlsight.activity (
    site text NOT NULL,
    agent text NOT NULL,
    last_seen bigint NOT NULL,
    last_success bigint,
    last_block bigint,
    PRIMARY KEY (site, agent)
);

-- Grades, deploys, disputes and incidents. An id is a time in milliseconds.
CREATE TABLE crawlsight.history (
    id bigint PRIMARY KEY,
    site text NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    json text NOT NULL,
    gzip bytea
);

CREATE INDEX ON crawlsight.history (site, kind, id);
CREATE INDEX ON crawlsight.history (site, kind, state, id);

CREATE TABLE crawlsight.notes (
    site text NOT NULL,
    name text COLLATE "C" NOT NULL,
    json text NOT NULL,
    PRIMARY KEY (site, name)
);

CREATE TABLE crawlsight.source_replies (
    key text PRIMARY KEY,
    status integer NOT NULL,
    body bytea NOT NULL,
    stored bigint NOT NULL,
    expires bigint NOT NULL
);

CREATE INDEX ON crawlsight.source_replies (expires);

-- `level` and `period` are those of model/traffic. `source` is 0, or the SQLite store that the row was
-- copied from. Each of `times` is a count times 256, plus its bucket.
CREATE TABLE crawlsight.traffic (
    start bigint NOT NULL,
    name_id bigint NOT NULL,
    source bigint NOT NULL,
    requests bigint NOT NULL,
    bytes bigint NOT NULL,
    html bigint NOT NULL,
    markdown bigint NOT NULL,
    waited_ms bigint NOT NULL,
    level smallint NOT NULL,
    period smallint NOT NULL,
    site text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    identity text COLLATE "C" NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    times bigint[] NOT NULL,
    PRIMARY KEY (site, level, period, start, name_id, agent, identity, outcome, source)
) WITH (fillfactor = 80);

-- When each agent was last served each path, in milliseconds.
CREATE TABLE crawlsight.last_served (
    name_id bigint NOT NULL,
    at bigint NOT NULL,
    verified_at bigint NOT NULL,
    site text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    PRIMARY KEY (site, name_id, agent)
) WITH (fillfactor = 80);

-- The number of each process's last transaction, by which it learns whether a lost COMMIT took.
CREATE TABLE crawlsight.writers (
    id bigint PRIMARY KEY,
    batch bigint NOT NULL,
    batch_before bigint NOT NULL DEFAULT 0,
    at timestamptz NOT NULL DEFAULT now()
);

-- A row for each process. A lease lasts as long as its holder's `seen_at` keeps up.
CREATE TABLE crawlsight.replicas (
    id bigint PRIMARY KEY,
    name text NOT NULL,
    is_grader boolean NOT NULL,
    sites text[] NOT NULL,
    mark_key bytea,
    counts jsonb,
    seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE crawlsight.leases (
    site text PRIMARY KEY,
    holder bigint,
    term bigint NOT NULL,
    revisions jsonb NOT NULL DEFAULT '{}'
);

-- Hashes of the pushed batches that have been taken.
CREATE TABLE crawlsight.receipts (
    site text NOT NULL,
    hash bigint NOT NULL,
    attempt bigint NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site, hash)
);

-- These two hold what is on its way between replicas. Being unlogged, they reach no standby and no
-- archive of the write-ahead log.
CREATE UNLOGGED TABLE crawlsight.messages (
    id bigint GENERATED ALWAYS AS IDENTITY,
    site text NOT NULL,
    topic smallint NOT NULL,
    sender bigint NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    body bytea NOT NULL,
    PRIMARY KEY (site, topic, id)
);

CREATE UNLOGGED TABLE crawlsight.commands (
    id bigint PRIMARY KEY,
    site text NOT NULL,
    json text NOT NULL,
    sent_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    is_taken boolean NOT NULL DEFAULT false,
    reply text
);

-- The SQLite stores that have been copied in, and the ids that their entries have here.
CREATE TABLE crawlsight.copies (
    source bigint PRIMARY KEY,
    ids jsonb NOT NULL,
    summaries jsonb NOT NULL,
    at bigint NOT NULL
);
