-- Times are seconds since 1970. `site` is the site's name.

CREATE TABLE findings (
    site TEXT NOT NULL,
    check_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    path_id INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (site, check_id, agent, path_id)
) STRICT;

CREATE TABLE pins (
    site TEXT PRIMARY KEY,
    pinned_at INTEGER NOT NULL,
    robots TEXT NOT NULL
) STRICT;

CREATE TABLE robots_history (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    first_seen INTEGER NOT NULL,
    robots TEXT NOT NULL
) STRICT;

CREATE TABLE activity (
    site TEXT NOT NULL,
    agent TEXT NOT NULL,
    last_seen INTEGER NOT NULL,
    last_success INTEGER,
    last_block INTEGER,
    PRIMARY KEY (site, agent)
) STRICT;
