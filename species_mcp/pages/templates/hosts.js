// The two places where the page runs. Each gives `call`, which runs an operation of curate_taxonomy.

function answerOf(body) {
  if (!body?.success) throw Object.assign(new Error(body?.error ?? "The server gave no answer."), { details: body?.details });
  return body;
}

/** In a browser, served by `species-mcp review`. The address holds the token. */
function browserHost() {
  return {
    async call(args) {
      const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(args) };
      const response = await fetch(location.pathname + location.search, options).catch(() => {
        throw new Error("species-mcp review has stopped. Start it again, and open the address that it prints.");
      });
      return answerOf(await response.json());
    },
    tell() {},
  };
}

/** As an MCP App, in a client's frame. `onResult` gets the arguments and the answer of the call that it stands beside. */
function appHost(onResult) {
  const waiting = new Map();
  let lastId = 0;
  let input = {};
  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      post({ id: lastId, method, params });
    });
  const followTheme = (context) => context?.theme && (document.documentElement.dataset.theme = context.theme);

  function bodyOf(result) {
    const text = result.content?.[0]?.text ?? "";
    try {
      return result.structuredContent ?? JSON.parse(text);
    } catch {
      return { success: false, error: text };
    }
  }

  const notifications = {
    "ui/notifications/tool-input": (params) => (input = params.arguments ?? {}),
    "ui/notifications/tool-result": (params) => onResult(input, bodyOf(params)),
    "ui/notifications/tool-cancelled": () => onResult(input, { success: false, error: "The call was cancelled." }),
    "ui/notifications/host-context-changed": followTheme,
  };
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    if (!data.method) {
      const call = waiting.get(data.id);
      waiting.delete(data.id);
      data.error ? call?.reject(new Error(data.error.message)) : call?.resolve(data.result);
    } else if (data.id === undefined) {
      notifications[data.method]?.(data.params ?? {});
    } else if (["ping", "ui/resource-teardown"].includes(data.method)) {
      post({ id: data.id, result: {} });
    } else {
      post({ id: data.id, error: { code: -32601, message: "Method not found" } });
    }
  });

  const hello = { protocolVersion: "2026-01-26", appInfo: { name: "species-mcp review", version: "1" }, appCapabilities: {} };
  request("ui/initialize", hello).then((result) => {
    followTheme(result.hostContext);
    post({ method: "ui/notifications/initialized", params: {} });
    const tellSize = () => post({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight } });
    new ResizeObserver(tellSize).observe(document.body);
  });

  const told = [];
  return {
    call: async (args) => answerOf(bodyOf(await request("tools/call", { name: "curate_taxonomy", arguments: args }))),
    /** Lets the model know what the reader did. Each update replaces the last, and a client may not take any. */
    tell({ message, change_id }) {
      told.push(`On the review page, the user did this${change_id ? ` (change ${change_id})` : ""}: ${message}`);
      request("ui/update-model-context", { content: [{ type: "text", text: told.join("\n") }] }).catch(() => {});
    },
  };
}

