//! What an admin may ask of a site's grader. Among replicas, the leader carries it out.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Grader;

/// Releases that run side by side read each other's.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Gives the grade, and whether it is a new one.
    Grade,
    /// Gives the deploy.
    Deploy {
        version: String,
        accept: bool,
    },
    /// Gives the dispute.
    Dispute {
        check: String,
        reason: String,
        grade: u64,
    },
    DeleteGrade(u64),
    Pause(bool),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Declined {
    /// Not as things stand.
    Conflict(String),
    /// It may work later.
    Unavailable(String),
}

impl Grader {
    /// Waits until it has been carried out, here or by the leader.
    pub fn command<T: DeserializeOwned>(&self, command: Command) -> Result<T, Declined> {
        let unreadable = |error| {
            Declined::Unavailable(format!(
                "the leading replica's reply cannot be read: {error}. Upgrade every replica"
            ))
        };
        let channel = self.store.channel();
        if channel.is_some() && !self.store.is_healthy() {
            return Err(Declined::Unavailable(
                "the database cannot be used just now. The log names the cause".into(),
            ));
        }
        let reply = match channel.filter(|it| it.lease.term().is_none_or(|term| term.is_presumed)) {
            Some(channel) => {
                let reply = channel.command(&json!(command).to_string());
                let reply = reply.map_err(|error| Declined::Unavailable(error.to_string()))?;
                self.grades.history.read_summary_again();
                serde_json::from_str(&reply).map_err(unreadable)?
            }
            None => self.carry_out(command),
        };
        serde_json::from_value(reply?).map_err(unreadable)
    }

    /// Takes a command that another replica has sent, and gives the reply.
    pub fn answer(&self, json: &str) -> String {
        let unknown = |_| {
            Declined::Unavailable(
                "the leading replica does not know this command. Upgrade it".into(),
            )
        };
        json!(serde_json::from_str(json).map_err(unknown).and_then(|it| self.carry_out(it)))
            .to_string()
    }

    fn carry_out(&self, command: Command) -> Result<Value, Declined> {
        let (history, conflict) =
            (&self.grades.history, |why: &str| Declined::Conflict(why.into()));
        if let (Command::Grade | Command::Dispute { .. }, Some(why)) =
            (&command, self.other_grader())
        {
            return Err(conflict(&why));
        }
        Ok(match command {
            Command::Grade => json!(self.request_grade()),
            Command::Deploy { version, accept } => json!(self.mark_deploy(&version, accept)),
            Command::Dispute { check, reason, grade } => {
                let graded = history.grades.get(grade).zip(history.report(grade));
                let (grade, report) =
                    graded.ok_or_else(|| conflict("the grade has been deleted"))?;
                json!(self.dispute(&check, &reason, (&grade, &report)))
            }
            Command::DeleteGrade(id) if history.is_needed_as_baseline(id) => {
                return Err(conflict(
                    "this grade is the baseline of the last deploy, which is still being checked or did not pass. First mark a deploy that passes, or one with --accept",
                ));
            }
            Command::DeleteGrade(id) if self.delete_grade(id) => Value::Null,
            Command::DeleteGrade(_) => {
                return Err(Declined::Unavailable(
                    "the store cannot be written. See the log".into(),
                ));
            }
            Command::Pause(is_paused) => json!(self.grades.set_paused(is_paused)),
        })
    }
}
