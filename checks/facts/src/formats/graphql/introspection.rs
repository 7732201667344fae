//! The question that a grade puts to a GraphQL endpoint, and its answer.

use serde::Deserialize;

use super::schema::{Field, Kind, MAX_ARGUMENTS, Schema, Type, name, prose};
use crate::Reply;
use crate::text::words::clip;

/// It keeps to the 2018 edition, since older servers refuse a field that they do not know.
pub const QUERY: &str = "query IntrospectionQuery { __schema { \
    queryType { name } mutationType { name } subscriptionType { name } \
    types { kind name description interfaces { name } possibleTypes { name } \
    fields(includeDeprecated: true) { name description isDeprecated deprecationReason type { ...Of } args { name type { ...Of } } } \
    inputFields { name description type { ...Of } } \
    enumValues(includeDeprecated: true) { name description isDeprecated deprecationReason } } } } \
    fragment Of on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }";

/// For a server that can deprecate arguments and input fields, and hides those from [`QUERY`].
pub fn with_deprecated_inputs() -> String {
    let marked = "(includeDeprecated: true) { isDeprecated deprecationReason";
    QUERY
        .replace("args {", &format!("args{marked}"))
        .replace("inputFields {", &format!("inputFields{marked}"))
}

pub const MISTAKE: &str = "{ __schema { crawlsightNoSuchField } }";
/// An object of two bytes takes two hundred to hold.
const MAX_OBJECTS: usize = 250_000;

/// Every object of the answer has some of these members.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    kind: Option<Box<str>>,
    name: Option<Box<str>>,
    description: Option<Box<str>>,
    is_deprecated: Option<bool>,
    deprecation_reason: Option<Box<str>>,
    #[serde(rename = "type", alias = "ofType")]
    of: Option<Box<Node>>,
    args: Nodes,
    fields: Nodes,
    input_fields: Nodes,
    enum_values: Nodes,
    interfaces: Nodes,
    possible_types: Nodes,
}

type Nodes = Option<Box<[Node]>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Root {
    description: Option<Box<str>>,
    query_type: Option<Node>,
    mutation_type: Option<Node>,
    subscription_type: Option<Node>,
    types: Nodes,
}

/// A saved answer may lack the outer `data`.
#[derive(Deserialize)]
struct Envelope {
    data: Option<Box<Envelope>>,
    #[serde(rename = "__schema")]
    schema: Option<Root>,
}

pub fn starts_as_one(reply: &Reply) -> bool {
    let start = clip(reply.captured_text(), 200);
    reply.is_success() && start.contains("\"__schema\"") && start.contains("\"queryType\"")
}

pub(super) fn read(text: &str) -> Result<Schema, String> {
    if memchr::memchr_iter(b'{', text.as_bytes()).count() > MAX_OBJECTS {
        return Err(format!("the schema has more than {MAX_OBJECTS} parts"));
    }
    let answer: Envelope =
        serde_json::from_str(text).map_err(|_| "it is no answer to an introspection")?;
    let root = answer.data.and_then(|data| data.schema).or(answer.schema);
    let root = root.ok_or("it has no `__schema`")?;
    let mut schema = Schema::default();
    schema.description = prose(root.description.as_deref().unwrap_or_default());
    schema.query = root.query_type.as_ref().map_or_else(|| "Query".into(), Node::name);
    schema.mutation = root.mutation_type.as_ref().map(Node::name);
    schema.subscription = root.subscription_type.as_ref().map(Node::name);
    let inputs = each(&root.types).filter(|it| it.name.as_deref() == Some("__InputValue"));
    schema.may_deprecate_inputs =
        inputs.flat_map(|it| each(&it.fields)).any(|it| it.name.as_deref() == Some("isDeprecated"));
    each(&root.types).for_each(|node| schema.add(node.to_type()));
    Ok(schema)
}

fn each(nodes: &Nodes) -> impl Iterator<Item = &Node> {
    nodes.iter().flat_map(|nodes| nodes.iter())
}

impl Node {
    fn name(&self) -> String {
        name(self.name.as_deref().unwrap_or_default())
    }

    fn to_type(&self) -> Type {
        let kind = match self.kind.as_deref().unwrap_or_default() {
            "OBJECT" => Kind::Object,
            "INTERFACE" => Kind::Interface,
            "UNION" => Kind::Union,
            "ENUM" => Kind::Enum,
            "INPUT_OBJECT" => Kind::Input,
            _ => Kind::Scalar,
        };
        let fields = [&self.fields, &self.input_fields, &self.enum_values].into_iter();
        let related = if kind == Kind::Union { &self.possible_types } else { &self.interfaces };
        Type {
            name: self.name(),
            kind,
            description: prose(self.description.as_deref().unwrap_or_default()),
            fields: fields.flat_map(each).map(Self::to_field).collect(),
            related: each(related).map(Self::name).collect(),
        }
    }

    fn to_field(&self) -> Field {
        let wrappers = || std::iter::successors(self.of.as_deref(), |it| it.of.as_deref());
        let reason = || prose(self.deprecation_reason.as_deref().unwrap_or_default());
        Field {
            name: self.name(),
            description: prose(self.description.as_deref().unwrap_or_default()),
            of: wrappers().last().map(Self::name).unwrap_or_default(),
            is_list: wrappers().any(|it| it.kind.as_deref() == Some("LIST")),
            arguments: each(&self.args).take(MAX_ARGUMENTS).map(Self::to_field).collect(),
            deprecated: (self.is_deprecated == Some(true)).then(reason),
        }
    }
}
