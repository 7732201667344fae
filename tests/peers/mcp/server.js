// A site with an MCP server built on the official SDK. It prints its address, then each message's method.
// Usage: node server.js good|json|poor|legacy|guarded

import { randomUUID } from "node:crypto";
import process from "node:process";

import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthMetadataRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import { z } from "zod";

const VIEW = "ui://lamps/list";
const VIEW_TYPE = "text/html;profile=mcp-app";
const HTML = '<!doctype html><script src="https://cdn.shop.example/list.js"></script>';

const say = (line) => process.stdout.write(`${line}\n`);
const answer = () => ({ content: [] });

function addResource(server, name, uri, about, content) {
  server.registerResource(name, uri, about, () => ({ contents: [{ uri, ...content }] }));
}

function good() {
  const server = new McpServer({ name: "lamps", version: "1.0.0" }, { instructions: "Search first." });
  const reading = {
    inputSchema: { query: z.string().describe("Words to look for.") },
    annotations: { readOnlyHint: true },
  };
  const _meta = { ui: { resourceUri: VIEW } };
  server.registerTool("find_lamps", { ...reading, description: "Gives price and stock.", _meta }, answer);
  server.registerTool("search_docs", { ...reading, description: "Gives wiring advice." }, answer);
  const hours = { description: "When we open.", mimeType: "text/plain" };
  addResource(server, "hours", "shop://hours", hours, { text: "9 to 5" });
  const ui = { csp: { resourceDomains: ["https://cdn.shop.example"] } };
  addResource(server, "list", VIEW, {}, { mimeType: VIEW_TYPE, text: HTML, _meta: { ui } });
  return server;
}

function poor() {
  const server = new McpServer({ name: "example-server", version: "1.0.0" });
  const _meta = { ui: { resourceUri: VIEW } };
  server.registerTool("do_stuff", { inputSchema: { data: z.any() }, _meta }, answer);
  addResource(server, "hours", "shop://hours", {}, { text: "" });
  addResource(server, "list", VIEW, {}, { mimeType: "text/html", text: HTML });
  return server;
}

function withSessions(app, build) {
  const sessions = new Map();
  app.all("/mcp", async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      await build().connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  });
}

// With no route for GET, and no card.
function inJson(app, build) {
  app.post("/mcp", async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await build().connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
}

function legacy(app) {
  const sessions = new Map();
  app.get("/sse", async (_, response) => {
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(transport.sessionId, transport);
    await good().connect(transport);
  });
  app.post("/messages", (request, response) =>
    sessions.get(request.query.sessionId).handlePostMessage(request, response, request.body),
  );
}

function guarded(app, root) {
  const oauthMetadata = {
    issuer: root,
    authorization_endpoint: `${root}/authorize`,
    token_endpoint: `${root}/token`,
    response_types_supported: ["code"],
    code_challenge_methods_supported: ["S256"],
  };
  app.use(mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: new URL("/mcp", root) }));
  const resourceMetadataUrl = `${root}/.well-known/oauth-protected-resource/mcp`;
  app.post("/mcp", requireBearerAuth({ verifier: {}, resourceMetadataUrl }));
}

const kinds = {
  good: (app) => withSessions(app, good),
  json: (app) => inJson(app, good),
  poor: (app) => withSessions(app, poor),
  legacy,
  guarded,
};

const app = express();
app.use(express.json(), (request, _, next) => {
  say(request.body?.method ?? request.method);
  next();
});
app.get("/", (_, response) => response.send("<!doctype html><h1>Lamps</h1><p>They are bright.</p>"));
const listener = app.listen(0, "127.0.0.1", () => {
  const root = `http://127.0.0.1:${listener.address().port}`;
  kinds[process.argv[2]](app, root);
  say(root);
});
