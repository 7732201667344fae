-- The record of traffic. Its texts are kept once, as labels.

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE,
    -- The start of the last day that has a row with it.
    used INTEGER NOT NULL
) STRICT;

-- `level` and `period` are those of model/traffic. `times` is a distribution, in its stored form.
CREATE TABLE traffic (
    site INTEGER NOT NULL,
    level INTEGER NOT NULL,
    period INTEGER NOT NULL,
    start INTEGER NOT NULL,
    name INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    identity INTEGER NOT NULL,
    outcome INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    html INTEGER NOT NULL,
    markdown INTEGER NOT NULL,
    waited_ms INTEGER NOT NULL,
    times BLOB NOT NULL,
    PRIMARY KEY (site, level, period, start, name, agent, identity, outcome)
) STRICT, WITHOUT ROWID;

-- When each agent was last served each path, in milliseconds.
CREATE TABLE last_served (
    site INTEGER NOT NULL,
    name INTEGER NOT NULL,
    agent INTEGER NOT NULL,
    at INTEGER NOT NULL,
    verified_at INTEGER NOT NULL,
    PRIMARY KEY (site, name, agent)
) STRICT, WITHOUT ROWID;

-- Tells this store from other replicas', so that `store copy` counts each one's traffic once.
REPLACE INTO notes VALUES ('', 'id', random());
