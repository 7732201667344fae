//! The SQL of each write.

use rusqlite::{Connection, ToSql, params};
use serde_json::json;

use super::traffic;
use crate::store::backend::Write;

/// Gives how many rows its last statement changed.
pub fn execute(database: &Connection, write: &Write) -> rusqlite::Result<usize> {
    let run = |sql: &str, values: &[&dyn ToSql]| database.prepare_cached(sql)?.execute(values);
    match write {
        Write::Finding { site, key, last_seen, json } => run(
            "REPLACE INTO findings VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![
                site,
                key.check,
                key.agent,
                key.path_id.0.cast_signed(),
                last_seen.cast_signed(),
                json
            ],
        ),
        Write::DeleteFinding { site, key } => run(
            "DELETE FROM findings WHERE (site, check_id, agent, path_id) = (?1, ?2, ?3, ?4)",
            params![site, key.check, key.agent, key.path_id.0.cast_signed()],
        ),
        Write::Pin { site, pin } => run(
            "REPLACE INTO pins VALUES (?1, ?2, ?3)",
            params![site, pin.at.cast_signed(), pin.robots.source()],
        ),
        Write::FirstPin { site, pin } => run(
            "INSERT OR IGNORE INTO pins VALUES (?1, ?2, ?3)",
            params![site, pin.at.cast_signed(), pin.robots.source()],
        ),
        Write::Robots { site, version, most } => {
            let sql = "INSERT INTO robots_history (site, first_seen, robots) VALUES (?1, ?2, ?3)";
            run(sql, params![site, version.first_seen.cast_signed(), version.robots.source()])?;
            let sql = "DELETE FROM robots_history WHERE site = ?1 AND id NOT IN
                       (SELECT id FROM robots_history WHERE site = ?1 ORDER BY id DESC LIMIT ?2)";
            run(sql, params![site, clamped(*most)])
        }
        Write::Activity { site, agent, activity } => {
            let [seen, success, block] =
                [Some(activity.last_seen), activity.last_success, activity.last_block]
                    .map(|time| time.map(u64::cast_signed));
            let sql = "REPLACE INTO activity VALUES (?1, ?2, ?3, ?4, ?5)";
            run(sql, params![site, agent, seen, success, block])
        }
        Write::LogPosition { site, path, json } => {
            run("REPLACE INTO log_positions VALUES (?1, ?2, ?3)", params![site, path, json])
        }
        Write::Note { site, name, json } => {
            run("REPLACE INTO notes VALUES (?1, ?2, ?3)", params![site, name, json])
        }
        Write::DeleteNote { site, name } => {
            run("DELETE FROM notes WHERE (site, name) = (?1, ?2)", params![site, name])
        }
        Write::Entry { of, id, state, json, gzip } => {
            let id = i64::try_from(*id)
                .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
            let sql = "INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET state = ?4, json = ?5";
            run(sql, params![id, of.site, of.kind, state, json])?;
            let Some(gzip) = gzip else { return Ok(1) };
            run("REPLACE INTO attachments VALUES (?1, ?2)", params![id, &gzip[..]])
        }
        Write::ReplaceAttachment { id, gzip } => {
            let sql = "UPDATE attachments SET gzip = ?2 WHERE id = ?1";
            run(sql, params![id.cast_signed(), &gzip[..]])
        }
        Write::DeleteEntry { id, .. } => {
            run("DELETE FROM history WHERE id = ?1", params![id.cast_signed()])
        }
        Write::SourceReply { key, reply } => {
            let [stored, expires] = [reply.stored, reply.expires].map(u64::cast_signed);
            run("DELETE FROM source_replies WHERE expires <= ?1", params![stored])?;
            let sql = "REPLACE INTO source_replies VALUES (?1, ?2, ?3, ?4, ?5)";
            run(sql, params![key, reply.status, reply.body, stored, expires])
        }
        Write::Traffic { site, batch } => traffic::add(database, site, batch),
        Write::PruneTraffic { now } => traffic::prune(database, *now),
        Write::Prune { before } => {
            let before = params![before.cast_signed()];
            run("DELETE FROM findings WHERE last_seen < ?1", before)?;
            run("DELETE FROM activity WHERE last_seen < ?1", before)?;
            let sql = "DELETE FROM robots_history WHERE EXISTS (SELECT 1 FROM robots_history AS next
                WHERE next.site = robots_history.site AND next.id > robots_history.id AND next.first_seen < ?1)";
            run(sql, before)
        }
        Write::PruneNotes { site_prefix, before } => run(
            "DELETE FROM notes WHERE instr(site, ?1) = 1 AND name < ?2",
            params![site_prefix, before],
        ),
        Write::PruneEntries { of, most, through_id, spared } => {
            let sql = "DELETE FROM history WHERE (site, kind) = (?1, ?2) AND id NOT IN (SELECT value FROM json_each(?5))
                AND id <= max(?4, ifnull((SELECT id FROM history WHERE (site, kind) = (?1, ?2)
                                          ORDER BY id DESC LIMIT 1 OFFSET ?3), 0))";
            let spared = json!(spared).to_string();
            run(sql, params![of.site, of.kind, clamped(*most), through_id.cast_signed(), spared])
        }
        Write::PruneOtherSites { in_use, before_id } => run(
            "DELETE FROM history WHERE id < ?1 AND site NOT IN (SELECT value FROM json_each(?2))",
            params![before_id.cast_signed(), json!(in_use).to_string()],
        ),
        Write::Fenced { .. }
        | Write::Resign(_)
        | Write::Message { .. }
        | Write::Reply { .. }
        | Write::DeleteReceipt { .. } => Err(rusqlite::Error::InvalidQuery),
    }
}

/// A limit as SQLite takes it.
pub fn clamped(limit: impl TryInto<i64>) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}
