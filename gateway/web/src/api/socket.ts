import { ApiError, codes, type Method, type Reply, type Request } from "./client";
import { sessionKey } from "./session";
import { routes } from "./types.gen";

interface Watcher<M extends Method> {
  /** Asked again at each connection, so that it can say where to go on from. */
  request: () => Request<M>;
  /** `again` repeats the call, for a method that doesn't stream. */
  onReply: (reply: Reply<M>, again: () => void) => void;
  /** The connection was lost, and is being tried again. */
  onLost?: () => void;
  /** The stream has ended for good, with an error or without. */
  onEnd?: (error?: ApiError) => void;
  /** For a stream that never stays silent, how long a silence means that it is dead. */
  silenceMs?: number;
}

/** Follows an RPC over a socket, across lost connections, until the returned function is called. */
export function watch<M extends Method>(method: M, watcher: Watcher<M>): () => void {
  let socket: WebSocket;
  let timer: number | undefined;
  let pause = 100;

  const stop = () => {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const retry = () => {
    stop();
    timer = window.setTimeout(connect, (pause = Math.min(pause * 2, 3000)));
    watcher.onLost?.();
  };
  const end = (error?: ApiError) => {
    stop();
    watcher.onEnd?.(error);
  };
  const ask = () => socket.send(JSON.stringify(watcher.request()));

  function connect() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/socket/${routes[method][0]}/${method}`, [
      "houle",
      `key.${sessionKey()}`,
    ]);
    socket.onopen = ask;
    socket.onclose = (event) => (event.code === 1000 ? end() : retry());
    socket.onmessage = (event: MessageEvent<string>) => {
      const { result, error } = JSON.parse(event.data) as { result: Reply<M>; error?: { code: number; message: string } };
      if (error)
        return error.code === codes.unavailable || error.code === codes.cancelled ? retry() : end(new ApiError(error.code, error.message));
      pause = 100;
      clearTimeout(timer);
      if (watcher.silenceMs) timer = window.setTimeout(retry, watcher.silenceMs);
      watcher.onReply(result, ask);
    };
  }
  connect();
  return stop;
}
