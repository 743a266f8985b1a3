// Drive a server with the official TypeScript client, and print what it heard. Usage: node mcp_client.mjs JOB_AS_JSON
import { createRequire } from "node:module";

const job = JSON.parse(process.argv[2]);
const load = createRequire(`${job.packages}/`);
const first = job.line === "sdk";
const { Client } = load(first ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = load(
  first ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio",
);

const heard = { questions: [], results: [], progress: [] };
const options = { capabilities: { elicitation: { form: {} } }, ...job.options };
const client = new Client({ name: "test", version: "0" }, options);
const elicit = first ? load("@modelcontextprotocol/sdk/types.js").ElicitRequestSchema : "elicitation/create";
client.setRequestHandler(elicit, async ({ params }) => {
  heard.questions.push(params);
  const content = job.answers.shift();
  if (!content) throw new Error("no window");
  return { action: "accept", content };
});

const [command, ...args] = job.command;
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
heard.tools = (await client.listTools()).tools;
heard.version = client.getNegotiatedProtocolVersion?.();

async function call(name, given) {
  const figures = [];
  heard.progress.push(figures);
  const told = { onprogress: ({ progress }) => figures.push(progress) };
  const request = { name, arguments: given };
  return first ? client.callTool(request, undefined, told) : client.callTool(request, told);
}

for (const [name, given] of job.calls) {
  const { structuredContent: report, isError } = await call(name, given);
  let rest = "";
  for (let more = report.more; more; ) {
    const page = (await call(more[0].tool, more[0].arguments)).structuredContent;
    [rest, more] = [rest + page.text, page.more];
  }
  heard.results.push({ isError, status: report.status, next: report.next, errors: report.errors, rest });
}
await client.close();
console.log(JSON.stringify(heard));
