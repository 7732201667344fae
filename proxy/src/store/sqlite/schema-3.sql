-- Grades, deploys and disputes. An id is a time in milliseconds, and is unique over all three kinds.

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    json TEXT NOT NULL
) STRICT;

CREATE INDEX history_by_kind ON history (site, kind, id);
CREATE INDEX history_by_state ON history (site, kind, state, id);

-- A grade's report or a deploy's comparison, as gzipped JSON.
CREATE TABLE attachments (
    id INTEGER PRIMARY KEY,
    gzip BLOB NOT NULL
) STRICT;

CREATE TRIGGER delete_attachment AFTER DELETE ON history
BEGIN
    DELETE FROM attachments WHERE id = old.id;
END;

-- Small named values of a site, such as whether its schedule is paused.
CREATE TABLE notes (
    site TEXT NOT NULL,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (site, name)
) STRICT;

-- What outside sources have said, by source and a hash of the request. Times are in seconds.
CREATE TABLE source_replies (
    key TEXT PRIMARY KEY,
    status INTEGER NOT NULL,
    body TEXT NOT NULL,
    stored INTEGER NOT NULL,
    expires INTEGER NOT NULL
) STRICT;

CREATE INDEX source_replies_by_expiry ON source_replies (expires);
