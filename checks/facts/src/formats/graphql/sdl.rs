//! A schema in GraphQL's own definition language. What parses is read, whatever else does not.

use apollo_parser::cst::CstNode;
use apollo_parser::{Parser, SyntaxKind as Syntax, SyntaxNode};

use super::schema::{Field, Kind, MAX_ARGUMENTS, MAX_FIELDS, Schema, Type, name, prose};

const MAX_TOKENS: usize = 600_000;
const MAX_NESTING: usize = 50;

pub(super) fn read(text: &str) -> Result<Schema, String> {
    let tree = Parser::new(text).token_limit(MAX_TOKENS).recursion_limit(MAX_NESTING).parse();
    if tree.errors().any(apollo_parser::Error::is_limit) {
        return Err("the schema is larger, or more deeply nested, than is read".into());
    }
    let mut schema = Schema::default();
    schema.query = "Query".into();
    schema.mutation = Some("Mutation".into());
    schema.subscription = Some("Subscription".into());
    for node in tree.document().syntax().children() {
        let kind = match node.kind() {
            Syntax::OBJECT_TYPE_DEFINITION | Syntax::OBJECT_TYPE_EXTENSION => Kind::Object,
            Syntax::INTERFACE_TYPE_DEFINITION | Syntax::INTERFACE_TYPE_EXTENSION => Kind::Interface,
            Syntax::UNION_TYPE_DEFINITION | Syntax::UNION_TYPE_EXTENSION => Kind::Union,
            Syntax::ENUM_TYPE_DEFINITION | Syntax::ENUM_TYPE_EXTENSION => Kind::Enum,
            Syntax::INPUT_OBJECT_TYPE_DEFINITION | Syntax::INPUT_OBJECT_TYPE_EXTENSION => {
                Kind::Input
            }
            Syntax::SCALAR_TYPE_DEFINITION => Kind::Scalar,
            Syntax::SCHEMA_DEFINITION | Syntax::SCHEMA_EXTENSION => {
                read_roots(&node, &mut schema);
                continue;
            }
            _ => continue,
        };
        let lists = [
            Syntax::FIELDS_DEFINITION,
            Syntax::INPUT_FIELDS_DEFINITION,
            Syntax::ENUM_VALUES_DEFINITION,
        ];
        let related = [Syntax::UNION_MEMBER_TYPES, Syntax::IMPLEMENTS_INTERFACES];
        schema.add(Type {
            name: name_of(&node),
            kind,
            description: description(&node),
            fields: within(&node, &lists).take(MAX_FIELDS).map(|it| field(&it)).collect(),
            related: within(&node, &related).map(|it| name_of(&it)).collect(),
        });
    }
    Ok(schema)
}

fn read_roots(node: &SyntaxNode, schema: &mut Schema) {
    if schema.description.is_empty() {
        schema.description = description(node);
    }
    for root in node.children() {
        let operation = child(&root, Syntax::OPERATION_TYPE).and_then(|it| token(&it));
        let Some(name) = child(&root, Syntax::NAMED_TYPE).map(|it| name_of(&it)) else { continue };
        match operation.as_deref() {
            Some("query") => schema.query = name,
            Some("mutation") => schema.mutation = Some(name),
            Some("subscription") => schema.subscription = Some(name),
            _ => {}
        }
    }
}

fn field(node: &SyntaxNode) -> Field {
    let types = [Syntax::NAMED_TYPE, Syntax::LIST_TYPE, Syntax::NON_NULL_TYPE];
    let of = node.children().find(|it| types.contains(&it.kind()));
    let wrappers = || of.iter().flat_map(SyntaxNode::descendants);
    let deprecated = within(node, &[Syntax::DIRECTIVES]).find(|it| name_of(it) == "deprecated");
    let arguments = within(node, &[Syntax::ARGUMENTS_DEFINITION]).take(MAX_ARGUMENTS);
    Field {
        name: name_of(&child(node, Syntax::ENUM_VALUE).unwrap_or_else(|| node.clone())),
        description: description(node),
        of: wrappers()
            .find(|it| it.kind() == Syntax::NAMED_TYPE)
            .map(|it| name_of(&it))
            .unwrap_or_default(),
        is_list: wrappers().any(|it| it.kind() == Syntax::LIST_TYPE),
        arguments: arguments.map(|it| field(&it)).collect(),
        deprecated: deprecated.map(|it| string_in(&it)),
    }
}

fn child(node: &SyntaxNode, kind: Syntax) -> Option<SyntaxNode> {
    node.children().find(|it| it.kind() == kind)
}

/// The children of those of a node's children that are of one of these kinds.
fn within(node: &SyntaxNode, kinds: &[Syntax]) -> impl Iterator<Item = SyntaxNode> {
    node.children().filter(|it| kinds.contains(&it.kind())).flat_map(|it| it.children())
}

fn token(node: &SyntaxNode) -> Option<String> {
    Some(node.first_token()?.text().to_owned())
}

fn name_of(node: &SyntaxNode) -> String {
    name(&child(node, Syntax::NAME).and_then(|it| token(&it)).unwrap_or_default())
}

fn description(node: &SyntaxNode) -> String {
    child(node, Syntax::DESCRIPTION).map(|it| string_in(&it)).unwrap_or_default()
}

fn string_in(node: &SyntaxNode) -> String {
    let string = node.descendants().find(|it| it.kind() == Syntax::STRING_VALUE);
    prose(string.and_then(|it| token(&it)).unwrap_or_default().trim_matches('"'))
}
