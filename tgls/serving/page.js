"use strict";
// Text reaches the page only as text nodes, never as markup.
const $ = (id) => document.getElementById(id);
const TOKEN = /\s*(?:[\p{L}\p{M}\p{N}_]+(?:['’][\p{L}\p{M}\p{N}_]+)*|\S)|\s+/gu;
const MAX_CELLS = 1e7; // of the table that aligns two texts
const REASONS = { no_safe_rewrite: "no safe rewrite", not_english: "not English" };

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// For each side, whether each word lies outside their longest common subsequence.
function changes(before, after) {
  const [a, b] = [before, after].map((tokens) => tokens.map((token) => token.trim()));
  const fits = a.length * b.length <= MAX_CELLS;
  const [lost, added] = [a, b].map((words) => words.map(() => fits));
  if (!fits) return [lost, added];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) lost[i++] = added[j++] = false;
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return [lost, added];
}

function marked(className, tokens, changed, tag) {
  const line = element("p", `text ${className}`);
  tokens.forEach((token, index) => {
    const word = token.trimStart();
    if (!changed[index]) line.append(token);
    else if (changed[index - 1]) line.lastChild.append(token);
    else line.append(token.slice(0, token.length - word.length), element(tag, "", word));
  });
  return line;
}

// The source is marked against the best rewrite.
function showResult(result) {
  const words = (text) => text.match(TOKEN) ?? [];
  const source = words(result.source);
  const node = element("div", "result", marked("source soft", source, changes(source, words(result.text))[0], "del"));
  for (const { text } of result.rewrites)
    node.append(marked("rewrite", words(text), changes(source, words(text))[1], "ins"));
  if (result.reason) {
    const check = result.refused_by ? ` (refused by: ${result.refused_by})` : "";
    const why = (REASONS[result.reason] ?? result.reason.replaceAll("_", " ")) + check;
    node.append(element("span", "tag", `${result.rewrites.length ? "Kept in part" : "Unchanged"}: ${why}`));
  }
  return node;
}

function showVersions(reply) {
  const address = reply.model_address ? ` (${reply.model_address})` : "";
  $("versions").textContent = `Model ${reply.model_version}${address} · TGLS ${reply.tgls_version}`;
}

async function rewrite() {
  const parts = (id, separator) => $(id).value.split(separator).filter((part) => part.trim());
  const token = $("token").value.trim();
  if (/[^!-~]/.test(token)) throw new Error("A token has only ASCII characters, and no spaces.");
  const response = await fetch("rewrite", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify({
      texts: parts("texts", "\n"),
      n: Number($("n").value),
      protect: parts("protect", ",").map((term) => term.trim()),
    }),
  }).catch(() => {
    throw new Error("The server did not answer. Is it still running?");
  });
  if (response.status === 401) {
    $("token-field").hidden = false;
    $("token").focus();
    throw new Error(token ? "That token is wrong." : "This server needs its token.");
  }
  const reply = await response.json().catch(() => ({ detail: `The reply was ${response.status}, and not JSON.` }));
  if (!reply.results) throw new Error(reply.detail);
  showVersions(reply);
  $("results").replaceChildren(...reply.results.map(showResult));
  $("results").hidden = !reply.results.length;
}

function showApi(api) {
  const needsToken = Boolean(api.paths["/rewrite"].post.security);
  $("token-field").hidden = !needsToken;
  $("command").textContent = [
    `curl ${new URL("rewrite", location.href)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $TGLS_TOKEN"'] : []),
    "-H 'Content-Type: application/json'",
    `-d '{"texts": ["How do I reset my password?"], "n": 3}'`,
  ].join(" \\\n  ");
  const line = (name, { description }) => element("p", "", element("code", "", name), " ", element("span", "soft", description));
  for (const [path, methods] of Object.entries(api.paths))
    for (const [method, route] of Object.entries(methods)) {
      const fields = route.requestBody?.content["application/json"].schema.properties ?? {};
      const summary = element("summary", "", element("code", "", `${method.toUpperCase()} ${path}`));
      const lines = [...Object.entries(fields), ...Object.entries(route.responses)].map((entry) => line(...entry));
      $("routes").append(element("details", "", summary, element("p", "", route.description), ...lines));
    }
}

$("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  $("send").disabled = $("problem").hidden = true;
  try {
    await rewrite();
  } catch (error) {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
    $("results").hidden = true;
  }
  $("send").disabled = false;
});
$("texts").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("send").click();
});
fetch("health").then((response) => response.json()).then(showVersions);
fetch("openapi.json").then((response) => response.json()).then(showApi);
