use crawlsight_survey::mcp::{Tool, Transport, header_fault};
use serde_json::Value;

use super::verdicts::{Remark, UNUSABLE, each_server, each_tool, quoted};
use crate::{Check, Run};

pub const CHECK: Check = Check {
    id: "mcp-tool-schemas",
    revision: 2,
    title: "Each MCP tool's parameters are typed and described",
    why: "A model fills in a call from the schema, and guesses at whatever the schema leaves out.",
    fails: r#"The only tool has the parameter `"id": {}`."#,
    passes: r#"It has `"id": {"type": "string", "description": "The order's number"}`."#,
    fix: "Give each tool an `inputSchema` of type `object`, and each of its `properties` a `type` and a `description`. A `$ref` must point inside the schema, and an `x-mcp-header` must be a header name on a string, integer or boolean.",
    spec: "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool",
    draft: false,
    run: Run::Site(|survey, context| {
        each_server(survey, context, |server| {
            let is_stateless =
                server.handshake.as_ref().is_ok_and(|it| it.transport == Transport::Stateless);
            let mut has_usable = false;
            let judged =
                each_tool(server, context, "have typed and described parameters", |tool| {
                    let left_out = left_out(tool).filter(|_| is_stateless);
                    has_usable |= left_out.is_none();
                    left_out.or_else(|| remark(tool))
                });
            Ok(judged?.measuring(UNUSABLE, !has_usable))
        })
    }),
};

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
/// Of one tool. References can make a small schema endless.
const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 12;
/// Of a reference or a description, which may be met at each step.
const MAX_TEXT: usize = 300;

struct Walk<'a> {
    root: &'a Value,
    steps: usize,
    /// The references that are being followed.
    open: Vec<&'a str>,
    untyped: Option<String>,
    undescribed: Option<String>,
}

fn left_out(tool: &Tool) -> Option<Remark> {
    let (name, fault) = (quoted(&tool.name), header_fault(&tool.input_schema)?);
    Some(Remark::Fault(format!("the official client leaves out {name} for {fault}")))
}

fn remark(tool: &Tool) -> Option<Remark> {
    let (name, root) = (quoted(&tool.name), &tool.input_schema);
    if root["type"] != "object" {
        return Some(Remark::Fault(format!("{name} has no `inputSchema` of type `object`")));
    }
    let mut walk = Walk { root, steps: 0, open: Vec::new(), untyped: None, undescribed: None };
    if let Err(fault) = walk.visit(root, false, 0) {
        return Some(Remark::Fault(format!("{name} {fault}")));
    }
    let untyped =
        walk.untyped.map(|parameter| Remark::Fault(format!("{parameter} of {name} has no type")));
    untyped.or(walk
        .undescribed
        .map(|parameter| Remark::Flaw(format!("{parameter} of {name} has no description"))))
}

impl<'a> Walk<'a> {
    /// Says whether it has a description. What is nested in a parameter need only be valid.
    fn visit(&mut self, schema: &'a Value, is_nested: bool, depth: usize) -> Result<bool, String> {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Ok(true);
        }
        let mut is_described = schema["description"]
            .as_str()
            .is_some_and(|text| text.chars().take(MAX_TEXT).any(|c| !c.is_whitespace()));
        let types =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        if let Some(odd) = types
            .iter()
            .take(TYPES.len())
            .find(|kind| !kind.is_null() && !TYPES.iter().any(|known| *kind == known))
        {
            return Err(format!("has the unknown type {}", quoted(odd.as_str().unwrap_or("?"))));
        }
        if let Some(reference) = schema["$ref"].as_str() {
            is_described |= self.follow(reference, is_nested, depth)?;
        }
        let branches = ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array());
        for branch in branches.flatten().take(MAX_STEPS) {
            is_described |= self.visit(branch, is_nested, depth + 1)?;
        }
        if schema["items"].is_object() {
            self.visit(&schema["items"], is_nested, depth + 1)?;
        }
        self.properties(schema, is_nested, depth).map(|()| is_described)
    }

    fn follow(
        &mut self,
        reference: &'a str,
        is_nested: bool,
        depth: usize,
    ) -> Result<bool, String> {
        let fragment = reference
            .strip_prefix('#')
            .ok_or("has a `$ref` to another document, which clients do not fetch")?;
        // An anchor or an escaped pointer is not followed, and is not held against the schema.
        if reference.len() > MAX_TEXT
            || self.open.contains(&reference)
            || fragment.contains('%')
            || !fragment.starts_with('/')
        {
            return Ok(true);
        }
        let target = self
            .root
            .pointer(fragment)
            .ok_or_else(|| format!("has a `$ref` to nothing ({})", quoted(reference)))?;
        self.open.push(reference);
        let is_described = self.visit(target, is_nested, depth + 1);
        self.open.pop();
        is_described
    }

    fn properties(
        &mut self,
        schema: &'a Value,
        is_nested: bool,
        depth: usize,
    ) -> Result<(), String> {
        let properties = &schema["properties"];
        if !properties.is_null() && !properties.is_object() {
            return Err("has `properties` that is not an object".into());
        }
        let is_plain = ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"]
            .iter()
            .all(|key| schema[key].is_null());
        let mut required =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if depth == 0
            && is_plain
            && let Some(missing) = required.find(|name| properties.get(name).is_none())
        {
            return Err(format!("requires {}, which is not among its properties", quoted(missing)));
        }
        for (name, property) in properties.as_object().into_iter().flatten().take(MAX_STEPS) {
            if self.steps > MAX_STEPS {
                break;
            }
            let is_described = self.visit(property, true, depth + 1)?;
            let is_typed = ["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"]
                .iter()
                .any(|key| property.get(key).is_some());
            if !is_nested && !is_typed {
                self.untyped.get_or_insert_with(|| quoted(name));
            }
            if !is_nested && !is_described {
                self.undescribed.get_or_insert_with(|| quoted(name));
            }
        }
        Ok(())
    }
}
