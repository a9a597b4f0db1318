// @ts-check
// Tells VS Code where the debugger is. The debugger itself is in the game, or in the `lua-safe` command.

const fs = require("fs");
const os = require("os");
const path = require("path");
const vscode = require("vscode");

/**
 * Reads what a game of the same user has written for its clients.
 * @param {number} port
 * @returns {string}
 */
function readSecret(port) {
  try {
    return fs.readFileSync(path.join(os.homedir(), ".lua-safe", `debugger-${port}`), "utf8");
  } catch (cause) {
    throw new Error(`No game of this user listens on port ${port}: ${cause}`, { cause });
  }
}

/** @type {vscode.DebugConfigurationProvider} */
const configurations = {
  // With no launch.json, F5 runs the file that is open.
  resolveDebugConfiguration: (_folder, given) =>
    given.request ? given : { ...given, type: "lua-safe", request: "launch", name: "Run this script", program: "${file}" },

  resolveDebugConfigurationWithSubstitutedVariables: (folder, given) =>
    given.request === "attach"
      ? { ...given, secret: given.secret ?? readSecret(given.port) }
      : { cwd: folder?.uri.fsPath, ...given },
};

/** @type {vscode.DebugAdapterDescriptorFactory} */
const adapters = {
  createDebugAdapterDescriptor: ({ configuration: { request, port, command, options } }) =>
    request === "attach"
      ? new vscode.DebugAdapterServer(port, "127.0.0.1")
      : new vscode.DebugAdapterExecutable(command ?? "lua-safe", ["--dap", ...(options ?? [])]),
};

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("lua-safe", configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory("lua-safe", adapters),
  );
};
