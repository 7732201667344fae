//! What the description says. A near miss has the words, and not the thing.

use crawlsight_catalog::Mark::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use serde_json::{Value, json};

use super::{api, api_with, body, documented, lamp, list, object, parameter};
use crate::site::{Case, Site};

fn post(operation: Value) -> Site {
    api(json!({"/lamps": {"post": operation}}))
}

fn taking(schema: Value) -> Value {
    json!({"operationId": "createLamp", "summary": "Create a lamp", "requestBody": body(schema)})
}

fn giving(status: &str, schema: Value) -> Value {
    json!({"responses": {status: body(schema)}})
}

fn listing(keys: &[&str], schema: Value) -> Value {
    let mut operation = giving("200", schema);
    operation["parameters"] = keys.iter().map(|name| parameter(name, "query")).collect();
    json!({"get": operation})
}

fn erring(one: Value, other: Value) -> Site {
    post(json!({"responses": {"201": {}, "400": body(one), "404": body(other)}}))
}

fn introduced(path: &str, description: &str) -> Site {
    api_with(
        json!({path: {"get": {}}}),
        json!({"info": {"version": "v2", "description": description}}),
    )
}

fn job(states: &[&str]) -> Value {
    object(json!({"id": "string", "status": {"type": "string", "enum": states}}))
}

fn by_id(schema: Value) -> Value {
    json!({"parameters": [parameter("id", "path")], "get": giving("200", schema)})
}

pub fn cases() -> Vec<Case> {
    [inputs(), results(), lists(), jobs()].into_iter().flatten().collect()
}

fn inputs() -> Vec<Case> {
    let keyed = |name| json!({"parameters": [parameter(name, "header")]});
    let nested = (0..6).fold(lamp(), |inner, _| object(json!({"part": inner})));
    let wide = object((0..101).map(|nth| (format!("f{nth}"), json!("string"))).collect());
    let choice = json!({"oneOf": vec![lamp(); 11]});
    let values: Vec<_> = (0..20).map(|nth| json!({"const": nth})).collect();
    let named = |id: &str, summary: &str| json!({"operationId": id, "summary": summary});
    let undescribed =
        documented(Site::new(), "/docs/api", "<pre>GET https://api.shop.example/lamps</pre>");
    vec![
        Case("api-idempotency", Pass, post(keyed("Idempotency-Key"))),
        Case("api-idempotency", Pass, post(taking(object(json!({"idempotency_key": "string"}))))),
        Case(
            "api-idempotency",
            Pass,
            api(json!({"/a": {"post": keyed("X-Idempotency-Key")}, "/a/search": {"post": {}}})),
        ),
        Case(
            "api-idempotency",
            Partial,
            api(json!({"/a": {"post": keyed("idempotency-key")}, "/b": {"post": {}}})),
        ),
        Case(
            "api-idempotency",
            Fail,
            post(json!({"description": "There is no Idempotency-Key header yet."})),
        ),
        Case(
            "api-idempotency",
            Fail,
            api(json!({"/a": {"get": keyed("Idempotency-Key"), "post": keyed("X-Request-Id")}})),
        ),
        Case("api-idempotency", NotApplicable, api(json!({"/a": {"get": {}, "put": {}}}))),
        Case("api-idempotency", Unmeasured, undescribed.clone()),
        Case("rest-response-schemas", NotApplicable, undescribed),
        Case(
            "api-schema-complexity",
            Pass,
            post(taking(object(json!({"size": {"oneOf": values}})))),
        ),
        Case(
            "api-schema-complexity",
            Partial,
            api(json!({"/a": {"post": taking(lamp()), "put": taking(wide)}})),
        ),
        Case("api-schema-complexity", Fail, post(taking(nested))),
        Case("api-schema-complexity", Fail, post(taking(choice))),
        Case("api-function-calling", Pass, post(taking(lamp()))),
        Case(
            "api-function-calling",
            Partial,
            api(json!({"/a": {"post": taking(lamp()), "get": {}}})),
        ),
        Case(
            "api-function-calling",
            Fail,
            api(json!({"/a": {"post": taking(lamp()), "put": taking(lamp())}})),
        ),
        Case("api-function-calling", Fail, post(taking(json!({"type": "object"})))),
        Case("api-function-calling", Fail, post(named("make a lamp", "Makes a lamp"))),
        Case("api-function-calling", Fail, post(named("make_lamp_lamps_post", "Make Lamp"))),
        Case(
            "api-function-calling",
            Fail,
            api(json!({"/a/{id}": {"get": named("getLamp", "Gets a lamp")}})),
        ),
        Case("rest-batch", Pass, post(taking(list(lamp())))),
        Case(
            "rest-batch",
            Pass,
            api(
                json!({"/lamps:batchDelete": {"post": taking(object(json!({"ids": list(json!({"type": "string"}))})))}}),
            ),
        ),
        Case("rest-batch", Partial, api(json!({"/bulk": {"post": taking(json!({}))}}))),
        Case(
            "rest-batch",
            Fail,
            api(json!({"/batches": {"post": taking(object(json!({"litres": "number"})))}})),
        ),
        Case("rest-batch", Fail, post(taking(object(json!({"items": list(lamp())}))))),
        Case("rest-batch", NotApplicable, api(json!({"/batch": {"get": {}}}))),
    ]
}

fn results() -> Vec<Case> {
    let error = || object(json!({"error": object(json!({"code": "string", "message": "string"}))}));
    let text = || object(json!({"message": "string"}));
    let problem =
        json!({"responses": {"200": {}, "default": {"content": {"application/problem+json": {}}}}});
    let stock = api_with(
        json!({"/a": {"post": giving("422", json!({"$ref": "#/components/schemas/HTTPValidationError"}))}}),
        json!({"components": {"schemas": {"HTTPValidationError": error()}}}),
    );
    let sunset = json!({"parameters": [parameter("Lamp-Version", "header")], "responses": {"200": {"headers": {"Sunset": {}}}}});
    let old =
        |note: &str| api(json!({"/v1/a": {"get": {"deprecated": true, "description": note}}}));
    let image = json!({"responses": {"200": {"content": {"image/png": {}}}}});
    vec![
        Case("rest-error-model", Pass, erring(error(), error())),
        Case("rest-error-model", Pass, post(problem)),
        Case("rest-error-model", Partial, erring(text(), text())),
        Case(
            "rest-error-model",
            Partial,
            erring(error(), object(json!({"code": "string", "detail": "string"}))),
        ),
        Case("rest-error-model", Fail, erring(json!({"type": "string"}), json!({}))),
        Case("rest-error-model", Fail, stock),
        Case(
            "rest-error-model",
            Fail,
            api_with(
                json!({"/a": {"post": {}}}),
                json!({"components": {"schemas": {"Error": error()}}}),
            ),
        ),
        Case(
            "rest-versioning",
            Pass,
            introduced("/v1/a", "A deprecated operation is not removed for 12 months."),
        ),
        Case("rest-versioning", Pass, api(json!({"/a": {"get": sunset}}))),
        Case("rest-versioning", Pass, old("Use /v2/a instead.")),
        Case("rest-versioning", Partial, old("Do not use.")),
        Case(
            "rest-versioning",
            Partial,
            introduced("/2026-01-31/a", "We send no deprecation header."),
        ),
        Case(
            "rest-versioning",
            Fail,
            introduced("/videos", "Gives the time of sunset. There is no deprecation policy."),
        ),
        Case(
            "rest-response-schemas",
            Pass,
            api(
                json!({"/a": {"get": giving("200", list(lamp())), "put": image, "delete": {"responses": {"204": {}}}}}),
            ),
        ),
        Case(
            "rest-response-schemas",
            Partial,
            api(json!({"/a": {"get": giving("200", lamp()), "put": {"responses": {"200": {}}}}})),
        ),
        Case("rest-response-schemas", Fail, post(giving("200", json!({})))),
        Case(
            "rest-response-schemas",
            Fail,
            post(giving("200", list(json!({"type": "object", "additionalProperties": true})))),
        ),
    ]
}

fn lists() -> Vec<Case> {
    let page =
        || object(json!({"data": list(lamp()), "meta": object(json!({"nextCursor": "string"}))}));
    let order = object(json!({"id": "string", "items": list(lamp())}));
    let taking = |members: Value| {
        let mut paths = json!({"/a": listing(&["query"], list(lamp()))});
        paths["/a"]["get"]["parameters"][0]["schema"] = json!({"$ref": "#/components/schemas/P"});
        api_with(paths, json!({"components": {"schemas": {"P": object(members)}}}))
    };
    let named = |name| api(json!({"/a": listing(&[name], list(lamp()))}));
    vec![
        Case("rest-pagination", Pass, taking(json!({"page": "integer", "size": "integer"}))),
        Case("rest-pagination", Fail, taking(json!({"colour": "string"}))),
        Case("rest-pagination", Pass, named("pagination[page]")),
        Case("rest-pagination", Pass, named("paging.offset")),
        Case("rest-pagination", Fail, named("sort[page]")),
        Case(
            "rest-pagination",
            Pass,
            api(
                json!({"/a": listing(&["cursor"], page()), "/b": listing(&["cursor", "limit"], page())}),
            ),
        ),
        Case("rest-pagination", Pass, api(json!({"/a": listing(&["page[number]"], list(lamp()))}))),
        Case(
            "rest-pagination",
            Partial,
            api(json!({"/a": listing(&["cursor"], page()), "/b": listing(&["offset"], page())})),
        ),
        Case("rest-pagination", Fail, api(json!({"/a": listing(&["limit"], list(lamp()))}))),
        Case("rest-pagination", Fail, api(json!({"/a": listing(&["cursor"], list(lamp()))}))),
        Case(
            "rest-pagination",
            Fail,
            api(json!({"/a": listing(&[], json!({})), "/a/{id}": by_id(lamp())})),
        ),
        Case(
            "rest-pagination",
            NotApplicable,
            api(json!({"/books/{id}": listing(&["page"], lamp()), "/basket": listing(&[], order)})),
        ),
    ]
}

fn jobs() -> Vec<Case> {
    let running = || job(&["queued", "RUNNING", "done", "failed"]);
    let open = || job(&["open", "closed"]);
    let located = json!({"responses": {"202": {"headers": {"Location": {}}}}});
    vec![
        Case(
            "rest-async-jobs",
            Pass,
            api(
                json!({"/a": {"post": located.clone()}, "/operations/{id}": by_id(object(json!({"done": "boolean"})))}),
            ),
        ),
        Case(
            "rest-async-jobs",
            Pass,
            api(json!({"/a": {"post": giving("201", running())}, "/a/{id}": by_id(running())})),
        ),
        Case(
            "rest-async-jobs",
            Fail,
            api(json!({"/a": {"post": located}, "/vacancies/{id}": by_id(open())})),
        ),
        Case(
            "rest-async-jobs",
            Fail,
            api(
                json!({"/a": {"post": {"responses": {"202": {}}}}, "/jobs/{id}": by_id(running())}),
            ),
        ),
        Case(
            "rest-async-jobs",
            Fail,
            api(json!({"/lamps/export": {"post": giving("200", list(lamp()))}})),
        ),
        Case(
            "rest-async-jobs",
            NotApplicable,
            api(json!({"/jobs": {"post": giving("201", open())}, "/jobs/{id}": by_id(open())})),
        ),
    ]
}

const SWAGGER: &str = r##"
swagger: 2.0
info: {title: Lamps, version: 1, description: Deprecated operations stay for six months.}
host: api.shop.example
basePath: /v1
produces: [application/json]
x-errors: &errors
  400: {description: Wrong, schema: {$ref: "#/definitions/Error"}}
parameters:
  key: {name: Idempotency-Key, in: header, type: string}
paths:
  /lamps:
    get:
      operationId: first
      operationId: listLamps
      summary: List the lamps
      parameters: [{name: offset, in: query, type: integer, maximum: .inf}]
      responses:
        <<: *errors
        200: {schema: {type: array, items: {$ref: "#/definitions/Desk%20lamp"}}}
    POST:
      operationId: addLamps
      summary: Add some lamps
      parameters:
        - $ref: "#/parameters/key"
        - {name: body, in: body, schema: {$ref: "#/paths/~1lamps/get/responses/200/schema"}}
      responses:
        <<: *errors
        204: {description: Added}
definitions:
  Desk lamp: {allOf: [{properties: {on: {type: boolean}, y: {type: number}}}]}
  Error: {properties: {code: {type: integer}, message: {type: string}}}
"##;

#[test]
fn an_untidy_swagger_2_description_in_yaml_is_read_as_any_other() {
    let site = Site::new().file("/openapi.yaml", "text/plain", SWAGGER);
    let report = site.file("https://api.shop.example/v1/lamps", super::JSON, "[]").report();
    for id in [
        "openapi",
        "api-reachable",
        "api-idempotency",
        "api-schema-complexity",
        "api-function-calling",
        "rest-error-model",
        "rest-versioning",
        "rest-pagination",
        "rest-response-schemas",
        "rest-batch",
    ] {
        let check = report.check(id).unwrap();
        assert_eq!(check.result, Pass, "{id}: {}", check.reason);
    }
}
