// Drives the real binary with the official TypeScript client, which checks every reply against the protocol's schemas and the tools' own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const dir = mkdtempSync(join(tmpdir(), "hamr-mcp-"));
const command = join(dir, "hamr");
const env = { HAMR_DATA_DIR: join(dir, "data"), HAMR_EMBEDDER: "none", XDG_CONFIG_HOME: dir, HOME: dir };
const upstream = createServer((_, response) => response.end());
let server;
let url;

before(async () => {
  execFileSync("go", ["build", "-o", command, "../../cmd/hamr"]);
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  const args = ["serve", "--listen", "127.0.0.1:0", "--upstream", `http://127.0.0.1:${upstream.address().port}`];
  server = spawn(command, args, { env, cwd: dir });
  for await (const line of createInterface(server.stderr)) {
    url = line.match(/MCP +(\S+)/)?.[1];
    if (url) return;
  }
  assert.fail("hamr did not start");
});

after(async () => {
  upstream.close();
  if (server?.kill()) await once(server, "exit");
  rmSync(dir, { recursive: true });
});

const transports = {
  stdio: (user) => new StdioClientTransport({ command, args: ["mcp", "--user", user], env }),
  http: (user) => new StreamableHTTPClientTransport(new URL(`/u/${user}/hamr/mcp`, url)),
};

for (const [name, transport] of Object.entries(transports)) {
  // The protocol with a handshake, and the one without.
  for (const mode of ["legacy", "auto"]) {
    test(`${name}, ${mode}`, async (t) => {
      const user = `${name}-${mode}`;
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      await client.connect(transport(user));
      t.after(() => client.close());
      t.diagnostic(`protocol ${client.getNegotiatedProtocolVersion()}`);
      const call = async (name, args) => {
        const result = await client.callTool({ name, arguments: args });
        assert.ok(!result.isError, result.content[0].text);
        return result.structuredContent;
      };
      assert.equal((await client.listTools()).tools.length, 7);

      const { id } = await call("remember", { text: "Odile lives in Ghent" });
      assert.equal((await call("recall", { query: "Odile" })).memories[0].by, "agent");
      assert.equal((await call("neighbours", { name: "Ghent" })).memories[0].id, id);
      await call("forget", { id });
      assert.match((await call("recall", { query: "Odile" })).message, /Nothing relevant/);

      const { version } = await call("set_note", { key: "hp", value: "12" });
      assert.equal((await call("get_notes", { prefix: "h" })).notes[0].value, "12");
      await call("delete_note", { key: "hp", if_version: version });
      assert.deepEqual((await call("get_notes", {})).notes, []);

      const owners = execFileSync(command, ["remember", "--user", user, "I am allergic to sesame"], { env });
      assert.ok((await client.callTool({ name: "forget", arguments: { id: `${owners}` } })).isError);
      const { uri } = (await client.listResources()).resources[0];
      assert.match((await client.readResource({ uri })).contents[0].text, /user: I am allergic to sesame/);
    });
  }
}
