import { FitAddon } from "@xterm/addon-fit";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { getNonce } from "get-nonce";
import { SquareTerminal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { call, fromBase64, toBase64 } from "../../api/client";
import { send } from "../../api/queries";
import { watch } from "../../api/socket";
import type { Conversation, TerminalSize } from "../../api/types.gen";
import { t } from "../../i18n";
import { Button } from "../../ui/Button";
import { Empty, Failure, Notice } from "../../ui/states";
import { Waiting } from "./Answers";
import { hasEnded, type Which } from "./chatLog";

export default function Terminal({ which, conversation }: { which: Which; conversation: Conversation | undefined }) {
  const isTerminal = conversation?.kind === "CONVERSATION_KIND_TERMINAL";
  const isRunning = conversation?.state === "CONVERSATION_STATE_RUNNING";
  const open = (
    <Button look="primary" onClick={() => send("OpenConversation", { ...which, kind: "CONVERSATION_KIND_TERMINAL" })}>
      {t("Open the terminal")}
    </Button>
  );
  if (!isTerminal) {
    return (
      <Empty
        icon={SquareTerminal}
        title={t("The agent's own interface")}
        text={isRunning ? t("Opening it stops the chat.") : t("It runs in your checkout, and goes on if you leave this page.")}
      >
        {open}
      </Empty>
    );
  }
  return (
    <>
      <Screen key={conversation.jobId} {...which} />
      <div className="composer">
        <Waiting jobId={conversation.jobId} />
        {hasEnded(conversation) && (
          <Notice tone={conversation.error ? "bad" : "neutral"} text={conversation.error || t("This terminal's session has ended.")}>
            {open}
          </Notice>
        )}
      </div>
    </>
  );
}

/**
 * xterm styles itself through <style> elements and its spans' style attributes, which the content security policy
 * refuses, and it takes no nonce. Until the returned function is called, the first get the page's nonce and the second
 * go through the object model.
 */
function admitStyles() {
  const create = document.createElement.bind(document);
  document.createElement = (tag: string) => {
    const element = create(tag);
    if (tag === "style") element.nonce = getNonce() ?? "";
    if (tag === "span") {
      const setAttribute = element.setAttribute.bind(element);
      element.setAttribute = (name, value) => (name === "style" ? void (element.style.cssText = value) : setAttribute(name, value));
    }
    return element;
  };
  return () => Reflect.deleteProperty(document, "createElement");
}

/** Sends keys and sizes one call at a time, so that they keep their order, and gathers what comes meanwhile. */
function writer(which: Which, fail: (error: unknown) => void) {
  let keys: number[] = [];
  let size: TerminalSize | undefined;
  let busy = false;
  const flush = async () => {
    for (busy = true; keys.length > 0 || size;) {
      const request = { ...which, data: toBase64(Uint8Array.from(keys.splice(0, 500_000))), size };
      size = undefined;
      await call("WriteTerminal", request).then(() => fail(undefined), request.data ? fail : () => undefined);
    }
    busy = false;
  };
  return (bytes: Iterable<number>, resized?: TerminalSize) => {
    keys = [...keys, ...bytes];
    size = resized ?? size;
    if (!busy) void flush();
  };
}

function Screen({ projectId, agent }: Which) {
  const holder = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    const restore = admitStyles();
    const xterm = new Xterm({
      fontFamily: getComputedStyle(holder.current!).fontFamily,
      fontSize: 13,
      scrollback: 10_000,
      minimumContrastRatio: 4.5,
      theme: { background: "#101418", foreground: "#dde3e8" },
    });
    const fit = new FitAddon();
    const write = writer({ projectId, agent }, setError);
    xterm.loadAddon(fit);
    xterm.open(holder.current!);
    xterm.onData((data) => write(new TextEncoder().encode(data)));
    xterm.onBinary((data) => write([...data].map((character) => character.charCodeAt(0))));
    // Tab and Escape belong to the agent, so the keyboard needs another way out.
    xterm.attachCustomKeyEventHandler(
      ({ ctrlKey, shiftKey, code }) => !(ctrlKey && shiftKey && code === "Period" && (document.getElementById("main")!.focus(), true)),
    );
    const resizing = new ResizeObserver(() => {
      fit.fit();
      write([], { columns: xterm.cols, rows: xterm.rows });
    });
    resizing.observe(holder.current!);
    xterm.focus();

    let after = 0;
    const stop = watch("WatchTerminal", {
      request: () => ({ projectId, agent, after }),
      onEnd: setError,
      onReply: ({ data, offset }) => {
        after = offset;
        xterm.write(fromBase64(data));
      },
    });
    return () => {
      stop();
      resizing.disconnect();
      xterm.dispose();
      restore();
    };
  }, [projectId, agent]);
  return (
    <>
      <div className="terminal-frame">
        <div ref={holder} />
      </div>
      {!!error && <Failure error={error} />}
    </>
  );
}
