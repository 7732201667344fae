//! The admin listener's JSON API.

use http::Method;
use serde_json::{Value, json};

use super::{Proxy, Setup, client, poll};

impl Setup {
    /// One grade at the start, and any later ones quickly.
    pub fn graded() -> Self {
        let grade = "every = \"1h\"\nfetches_per_second = 1000\npages = 5".into();
        Self { grade, rest: "[access]\ngrades_per_hour = 1000".into(), ..Self::without_watch() }
    }
}

impl Proxy {
    /// The status and the body, which is null where there is none.
    pub async fn ask(&self, method: Method, path: &str, body: Value) -> (u16, Value) {
        let request = client().request(method, format!("{}/api/v1/{path}", self.admin));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let reply = request.body(body).send().await.unwrap();
        (
            reply.status().as_u16(),
            serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap_or_default(),
        )
    }

    pub async fn json(&self, path: &str) -> Value {
        let (status, body) = self.ask(Method::GET, path, Value::Null).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let (status, body) = self.ask(Method::POST, path, body).await;
        assert!([200, 202].contains(&status), "{path}: {status} {body}");
        body
    }

    /// Without their reports, newest first.
    pub async fn history(&self) -> Vec<Value> {
        serde_json::from_value(self.json("grades?brief=true&limit=1000").await["grades"].take())
            .unwrap()
    }

    /// Waits until there is a grade and none is under way, and gives the newest.
    pub async fn settled(&self) -> Value {
        let has_ended = |grade: &Value| {
            !["waiting", "running", "scoring"].contains(&grade["state"].as_str().unwrap())
        };
        let newest = poll(async || {
            let all = self.history().await;
            all.first().cloned().filter(|_| all.iter().all(has_ended))
        });
        newest.await.unwrap_or_else(|| panic!("a grade does not end:\n{}", self.log()))
    }

    pub async fn grade_now(&self) -> Value {
        self.post("grades", json!({})).await;
        self.settled().await
    }
}
