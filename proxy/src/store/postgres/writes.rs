//! The SQL of each write. It names its columns, since a newer release may have added others.

use deadpool_postgres::Object;

use super::connections::{Fault, Values, clamped, execute};
use super::traffic;
use crate::store::backend::{StoreError, Write};

/// What replicas leave behind. No sender of logs tries again after three days.
const LEFTOVERS: [&str; 4] = [
    "DELETE FROM crawlsight.receipts WHERE at < now() - interval '3 days'",
    "DELETE FROM crawlsight.commands WHERE expires_at < now() - interval '10 minutes'",
    "DELETE FROM crawlsight.replicas WHERE seen_at < now() - interval '1 day'",
    "DELETE FROM crawlsight.writers WHERE at < now() - interval '400 days'",
];

pub async fn make(client: &Object, write: &Write) -> Result<(), Fault> {
    let run = async |sql: &str, values: Values<'_>| {
        Ok::<_, Fault>(execute(client, sql, values).await.map(drop)?)
    };
    match write {
        Write::Finding { site, key, last_seen, json } => {
            let sql = "INSERT INTO crawlsight.findings (site, check_id, agent, path_id, last_seen, json)
                VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (site, check_id, agent, path_id) DO UPDATE SET last_seen = $5, json = $6";
            run(
                sql,
                &[
                    &&**site,
                    &key.check,
                    &key.agent,
                    &key.path_id.0.cast_signed(),
                    &clamped(*last_seen),
                    json,
                ],
            )
            .await
        }
        Write::DeleteFinding { site, key } => {
            let sql = "DELETE FROM crawlsight.findings WHERE site = $1 AND check_id = $2 AND agent = $3 AND path_id = $4";
            run(sql, &[&&**site, &key.check, &key.agent, &key.path_id.0.cast_signed()]).await
        }
        Write::Pin { site, pin } | Write::FirstPin { site, pin } => {
            let sql = "INSERT INTO crawlsight.pins (site, pinned_at, robots) VALUES ($1, $2, $3)
                ON CONFLICT (site) DO UPDATE SET pinned_at = $2, robots = $3 WHERE $4";
            let replaces = matches!(write, Write::Pin { .. });
            run(sql, &[&&**site, &clamped(pin.at), &pin.robots.source().as_bytes(), &replaces])
                .await
        }
        Write::Robots { site, version, most } => {
            let sql = "INSERT INTO crawlsight.robots_history (site, place, first_seen, robots)
                SELECT $1, greatest($2, max(place) + 1), $2, $3 FROM crawlsight.robots_history WHERE site = $1";
            run(
                sql,
                &[&&**site, &clamped(version.first_seen), &version.robots.source().as_bytes()],
            )
            .await?;
            let sql = "DELETE FROM crawlsight.robots_history WHERE site = $1 AND place NOT IN
                (SELECT place FROM crawlsight.robots_history WHERE site = $1 ORDER BY place DESC LIMIT $2)";
            run(sql, &[&&**site, &clamped(*most)]).await
        }
        Write::Activity { site, agent, activity } => {
            let [seen, success, block] =
                [Some(activity.last_seen), activity.last_success, activity.last_block]
                    .map(|time| time.map(clamped));
            let sql = "INSERT INTO crawlsight.activity (site, agent, last_seen, last_success, last_block) VALUES ($1, $2, $3, $4, $5)
                ON CONFLICT (site, agent) DO UPDATE SET last_seen = $3, last_success = $4, last_block = $5";
            run(sql, &[&&**site, agent, &seen, &success, &block]).await
        }
        Write::Note { site, name, json } => {
            let sql = "INSERT INTO crawlsight.notes (site, name, json) VALUES ($1, $2, $3)
                ON CONFLICT (site, name) DO UPDATE SET json = $3";
            run(sql, &[&&**site, name, json]).await
        }
        Write::DeleteNote { site, name } => {
            run("DELETE FROM crawlsight.notes WHERE site = $1 AND name = $2", &[&&**site, name])
                .await
        }
        Write::Entry { of, id, state, json, gzip } => {
            let id = i64::try_from(*id).map_err(|error| StoreError::Refused(error.to_string()))?;
            let sql = "INSERT INTO crawlsight.history (id, site, kind, state, json, gzip) VALUES ($1, $2, $3, $4, $5, $6)
                ON CONFLICT (id) DO UPDATE SET state = $4, json = $5, gzip = coalesce($6, history.gzip)
                WHERE history.site = $2 AND history.kind = $3";
            run(sql, &[&id, &&*of.site, &of.kind, state, json, &gzip.as_deref()]).await
        }
        Write::ReplaceAttachment { id, gzip } => {
            let sql = "UPDATE crawlsight.history SET gzip = $2 WHERE id = $1 AND gzip IS NOT NULL";
            run(sql, &[&id.cast_signed(), &&gzip[..]]).await
        }
        Write::DeleteEntry { of, id } => {
            run(
                "DELETE FROM crawlsight.history WHERE id = $1 AND site = $2",
                &[&id.cast_signed(), &&*of.site],
            )
            .await
        }
        Write::SourceReply { key, reply } => {
            let [stored, expires] = [reply.stored, reply.expires].map(clamped);
            run("DELETE FROM crawlsight.source_replies WHERE expires <= $1", &[&stored]).await?;
            let sql = "INSERT INTO crawlsight.source_replies (key, status, body, stored, expires) VALUES ($1, $2, $3, $4, $5)
                ON CONFLICT (key) DO UPDATE SET status = $2, body = $3, stored = $4, expires = $5";
            run(sql, &[key, &i32::from(reply.status), &reply.body.as_bytes(), &stored, &expires])
                .await
        }
        Write::PruneTraffic { now } => Ok(traffic::prune(client, *now).await?),
        Write::Prune { before } => {
            let before = clamped(*before);
            run("DELETE FROM crawlsight.findings WHERE last_seen < $1", &[&before]).await?;
            run("DELETE FROM crawlsight.activity WHERE last_seen < $1", &[&before]).await?;
            for sql in LEFTOVERS {
                run(sql, &[]).await?;
            }
            let sql = "DELETE FROM crawlsight.robots_history AS old WHERE EXISTS (SELECT FROM crawlsight.robots_history AS next
                WHERE next.site = old.site AND next.place > old.place AND next.first_seen < $1)";
            run(sql, &[&before]).await
        }
        Write::PruneNotes { site_prefix, before } => {
            run(
                "DELETE FROM crawlsight.notes WHERE starts_with(site, $1) AND name < $2",
                &[site_prefix, before],
            )
            .await
        }
        Write::PruneEntries { of, most, through_id, spared } => {
            let sql = "DELETE FROM crawlsight.history WHERE site = $1 AND kind = $2 AND id <> ALL ($5) AND id <= greatest($4,
                (SELECT id FROM crawlsight.history WHERE site = $1 AND kind = $2 ORDER BY id DESC LIMIT 1 OFFSET $3))";
            let spared: Vec<_> = spared.iter().copied().map(clamped).collect();
            run(sql, &[&&*of.site, &of.kind, &clamped(*most), &clamped(*through_id), &spared]).await
        }
        Write::PruneOtherSites { in_use, before_id } => {
            // Other replicas may have other sites.
            let sql = "DELETE FROM crawlsight.history WHERE id < $1 AND site <> ALL ($2)
                AND site NOT IN (SELECT unnest(sites) FROM crawlsight.replicas)";
            run(sql, &[&clamped(*before_id), in_use]).await
        }
        Write::Resign(site) => {
            run(
                "UPDATE crawlsight.leases SET holder = NULL, term = term + 1 WHERE site = $1",
                &[&&**site],
            )
            .await
        }
        Write::Message { site, topic, sender, body } => {
            // A log may come this much later than its request. Evidence waits only while no replica leads.
            let sql = "WITH stale AS (DELETE FROM crawlsight.messages WHERE site = $1 AND topic = $2
                    AND at < now() - interval '10 minutes' AND id IN (SELECT id FROM crawlsight.messages
                    WHERE site = $1 AND topic = $2 ORDER BY id LIMIT 8 FOR UPDATE SKIP LOCKED))
                INSERT INTO crawlsight.messages (site, topic, sender, body) VALUES ($1, $2, $3, $4)";
            run(sql, &[&&**site, &(*topic as i16), sender, body]).await
        }
        Write::Reply { id, reply } => {
            run("UPDATE crawlsight.commands SET reply = $2 WHERE id = $1", &[id, reply]).await
        }
        Write::DeleteReceipt { site, hash, attempt } => {
            // This waits for the attempt's COMMIT, if that is still under way.
            let sql = "INSERT INTO crawlsight.receipts (site, hash, attempt) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
            run(sql, &[&&**site, &hash.cast_signed(), attempt]).await?;
            let sql =
                "DELETE FROM crawlsight.receipts WHERE site = $1 AND hash = $2 AND attempt = $3";
            run(sql, &[&&**site, &hash.cast_signed(), attempt]).await
        }
        Write::LogPosition { .. } | Write::Traffic { .. } | Write::Fenced { .. } => {
            Err(StoreError::Refused("that write is not one of a shared store's".into()).into())
        }
    }
}
