//! Puts what the sources said into a grade's recording, as the reply at a made-up URL. A replay then
//! needs no source, key or settings, and its ages are those of the day of the recording.

use crawlsight_config::Site;
use crawlsight_facts::{Answer, Capture, Persona, Reply};
use crawlsight_survey::Survey;
use crawlsight_survey::providers::ProviderFacts;
use http::HeaderMap;
use url::Url;

use super::{Contact, Providers};
use crate::Fetcher;

const PLACE: &str = "crawlsight:sources";

impl Providers {
    /// Tells a survey what the sources say. If `fetcher` replays a recording, none is contacted.
    pub async fn inform(&self, survey: &Survey, site: &Site, contact: Contact, fetcher: &Fetcher) {
        let Ok(place) = Url::parse(PLACE) else { return };
        let facts = match fetcher.canned_answer(&place).filter(|_| contact != Contact::Barred) {
            Some(answer) => replayed(&answer).unwrap_or_default(),
            None => self.consult(survey, site, contact).await,
        };
        if let Some(recorder) = fetcher.recorder().filter(|_| !self.are_off()) {
            let body = Capture::whole(serde_json::to_vec(&facts).unwrap_or_default());
            let reply = Reply::new(place.clone(), 200, HeaderMap::new(), body);
            recorder.record(&place, &Persona::default(), None, &Answer::new(Ok(reply)));
        }
        survey.resources.set_provider_facts(facts);
    }
}

fn replayed(answer: &Answer) -> Option<ProviderFacts> {
    serde_json::from_slice(&answer.reply.as_ref().ok()?.captured().bytes).ok()
}
