import { execFile } from "node:child_process";

// Gives the hook's text. Any failure gives none, so that OpenCode carries on.
const hook = (name, input) =>
  new Promise((resolve) => {
    const words = ["hook", name, "--agent", "opencode", ...options];
    const child = execFile(cb, words, { timeout: 10000 }, (_, output) => resolve(output));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => "");

export const ContextBridgeHooks = async ({ directory: cwd }) => {
  // A session's text stays the same between compactions, so that the prompt cache holds.
  const texts = new Map();
  return {
    "experimental.chat.system.transform": async ({ sessionID: session_id }, { system }) => {
      if (!session_id) return;
      if (!texts.has(session_id)) {
        texts.set(session_id, hook("start", { session_id, cwd, source: "load" }));
      }
      const text = await texts.get(session_id);
      // Some providers refuse a second system message.
      if (text) system.push(`${system.pop() ?? ""}\n\n${text}`);
    },
    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      const session_id = event.properties.sessionID;
      texts.set(session_id, hook("start", { session_id, cwd, source: "compact" }));
    },
    dispose: async () => {
      await Promise.all([...texts.keys()].map((session_id) => hook("end", { session_id, cwd })));
    },
  };
};
