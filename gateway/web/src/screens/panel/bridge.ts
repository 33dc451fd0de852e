import { parse } from "es-module-lexer/js";
import { call, fromBase64 } from "../../api/client";
import { read } from "../../api/queries";
import type { PluginFiles } from "../../api/types.gen";
import { messageOf } from "../../ui/Toasts";

/**
 * A panel's scripts and style sheets, by path. The frame loads them from memory, where a relative import has
 * nothing to be relative to, so each becomes "panel/PATH", which the frame's import map knows.
 */
export function modulesOf({ files }: PluginFiles): Record<string, string> {
  const texts = files
    .filter(({ path }) => /\.(m?js|css)$/.test(path))
    .map(({ path, content }) => {
      let source = new TextDecoder().decode(fromBase64(content));
      for (const { specifier: name, start, end, type } of path.endsWith(".css") ? [] : parse(source)[0].toReversed()) {
        if (!name?.startsWith(".")) continue;
        const resolved = `panel${decodeURIComponent(new URL(name, `file:///${path}`).pathname)}`;
        source = source.slice(0, start) + (type === "dynamic" ? JSON.stringify(resolved) : resolved) + source.slice(end);
      }
      return [path, source] as const;
    });
  return Object.fromEntries(texts);
}

interface Asked {
  id: number;
  verb: string;
  key: unknown;
  value: unknown;
}

/** Answers a panel. Which plugin and project that is comes from here, never from the panel. */
export function serveStorage(port: MessagePort, which: { projectId: string; pluginId: string }, crashed: (why: string) => void) {
  const answer = async ({ verb, ...given }: Asked) => {
    const [key, value] = [String(given.key), String(given.value)];
    switch (verb) {
      case "get":
        return (await call("ListPluginValues", { ...which, prefix: key, pageSize: 1 })).values.find((found) => found.key === key)?.value;
      case "list":
        return (await read("ListPluginValues", { ...which, prefix: key })).values;
      case "set":
      case "remove":
        return void (await call("PutPluginValue", { ...which, key, value: verb === "set" ? value : undefined }));
      case "crash":
        return crashed(key);
    }
  };
  port.onmessage = ({ data }: MessageEvent<Asked>) =>
    void answer(data).then(
      (result) => port.postMessage({ id: data.id, result }),
      (error) => port.postMessage({ id: data.id, error: messageOf(error) }),
    );
}
