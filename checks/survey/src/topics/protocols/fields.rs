//! Checks the fields of a JSON document, and names those at fault.

use crawlsight_facts::text::excerpt;
use serde_json::Value;
use url::Url;

use super::endpoint::{Endpoint, Role};

const MAX_REMARKS: usize = 20;
const MAX_ENDPOINTS: usize = 16;

/// What was made of a document. Each remark is a clause that can be shown as it is.
#[derive(Clone, Debug, Default)]
pub struct Review {
    /// The version or shape that was found, such as "A2A 1.0".
    pub shape: String,
    /// What keeps a client from using it.
    pub faults: Vec<String>,
    /// What some clients put up with.
    pub flaws: Vec<String>,
    pub(super) endpoints: Vec<Endpoint>,
}

/// A value and its place in the document. What is missing reads as null.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub value: &'a Value,
    path: String,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: String::new() }
    }

    pub fn at(&self, key: &str) -> Self {
        self.member(key, &self.value[key])
    }

    fn member(&self, key: &str, value: &'a Value) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { value, path: format!("{}{dot}{}", self.path, excerpt(key, 60)) }
    }

    pub fn is_root(&self) -> bool {
        self.path.is_empty()
    }

    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn items(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let path = self.path.clone();
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(move |(index, value)| Field { value, path: format!("{path}[{index}]") })
    }

    pub fn members(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let parent = self.clone();
        let members = self.value.as_object().into_iter().flatten();
        members.map(move |(key, value)| parent.member(key, value))
    }
}

impl Review {
    pub(super) fn of(shape: impl AsRef<str>) -> Self {
        Self { shape: excerpt(shape.as_ref(), 80), ..Self::default() }
    }

    pub(super) fn fault(&mut self, clause: impl Into<String>) {
        if self.faults.len() < MAX_REMARKS {
            self.faults.push(clause.into());
        }
    }

    pub(super) fn flaw(&mut self, clause: impl Into<String>) {
        if self.flaws.len() < MAX_REMARKS {
            self.flaws.push(clause.into());
        }
    }

    /// Notes a field that is missing, or is not `what` it must be.
    pub(super) fn demand(&mut self, field: &Field, holds: bool, what: &str) -> bool {
        match (holds, field.exists()) {
            (true, _) => {}
            (false, false) => self.fault(format!("`{}` is missing", field.path)),
            (false, true) => self.fault(format!("`{}` is not {what}", field.path)),
        }
        holds
    }

    pub(super) fn text_that(&mut self, field: &Field, what: &str, holds: impl Fn(&str) -> bool) {
        self.demand(field, field.text().is_some_and(holds), what);
    }

    pub(super) fn texts(&mut self, parent: &Field, keys: &[&str]) {
        for key in keys {
            self.text_that(&parent.at(key), "a string with text in it", |_| true);
        }
    }

    pub(super) fn one_of(&mut self, field: &Field, choices: &[&str]) {
        let what = format!("one of {}", choices.join(", "));
        self.text_that(field, &what, |text| choices.contains(&text));
    }

    pub(super) fn object(&mut self, field: &Field) -> bool {
        self.demand(field, field.value.is_object(), "an object")
    }

    pub(super) fn flag(&mut self, field: &Field) {
        self.demand(field, field.value.is_boolean(), "true or false");
    }

    pub(super) fn array(&mut self, field: &Field) {
        self.demand(field, field.value.is_array(), "a list");
    }

    pub(super) fn list<'a>(
        &mut self,
        field: &Field<'a>,
    ) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.array(field);
        field.items()
    }

    pub(super) fn filled_list<'a>(
        &mut self,
        field: &Field<'a>,
    ) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.demand(field, field.items().next().is_some(), "a list with an entry");
        field.items()
    }

    /// The entries of a list that may be left out.
    pub(super) fn optional_list<'a>(
        &mut self,
        field: &Field<'a>,
    ) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.demand(field, field.value.is_array() || !field.exists(), "a list");
        field.items()
    }

    /// Demands an absolute HTTP URL, and lists it to be pinged.
    pub(super) fn url(&mut self, field: &Field, role: Role) {
        self.text_that(field, "an absolute HTTP URL", |text| absolute(text).is_some());
        self.advertise(field.text().filter(|text| absolute(text).is_some()), role);
    }

    /// Like [`Review::url`], for a reference that may be relative or a template.
    pub(super) fn reference(&mut self, field: &Field, role: Role) {
        self.text_that(field, "a URL", |_| true);
        self.advertise(field.text(), role);
    }

    pub(super) fn advertise(&mut self, reference: Option<&str>, role: Role) {
        if let Some(reference) = reference
            && self.endpoints.len() < MAX_ENDPOINTS
            && self.endpoints.iter().all(|known| known.reference != reference)
        {
            self.endpoints.push(Endpoint { reference: reference.to_owned(), role });
        }
    }

    /// Notes the members of a JSON Web Key that must never be published.
    pub(super) fn public_key(&mut self, key: &Field) {
        let members = ["d", "p", "q", "dp", "dq", "qi", "oth", "k"].map(|name| key.at(name));
        if let Some(secret) = members.iter().find(|member| member.exists()) {
            self.fault(format!("`{}` gives away a private key", secret.path));
        }
    }
}

pub(super) fn absolute(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
