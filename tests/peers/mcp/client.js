// Prints whether the official client can use the MCP server at a URL: "usable", or why not.
// A server behind sign-in is usable if the client gets as far as sending a person to it.
import console from "node:console";
import process from "node:process";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

let wasSentToSignIn = false;
const authProvider = {
  redirectUrl: "http://127.0.0.1/back",
  clientMetadataUrl: "https://client.example/id.json",
  clientMetadata: { redirect_uris: ["http://127.0.0.1/back"] },
  clientInformation() {},
  tokens() {},
  saveCodeVerifier() {},
  redirectToAuthorization() {
    wasSentToSignIn = true;
  },
};

const client = new Client({ name: "peer", version: "1" }, { versionNegotiation: { mode: "auto" } });
let verdict;
try {
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider }));
  const { tools } = await client.listTools();
  verdict = tools.length > 0 ? "usable" : "no tool is left";
} catch (error) {
  verdict = wasSentToSignIn ? "usable" : String(error);
}
console.log(verdict);
await client.close();
