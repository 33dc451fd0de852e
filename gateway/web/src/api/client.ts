import { t } from "../i18n";
import { sessionKey, signedOut } from "./session";
import { routes, type Methods } from "./types.gen";

export type Method = keyof Methods;
/** A message as it is sent, where whatever is left out takes its default. */
export type Input<T> = T extends (infer Item)[] ? Input<Item>[] : T extends object ? { [K in keyof T]?: Input<T[K]> } : T;
export type Request<M extends Method> = Input<Methods[M][0]>;
export type Reply<M extends Method> = Methods[M][1];

/** The gRPC codes that the app tells apart. */
export const codes = { cancelled: 1, notFound: 5, unavailable: 14, unauthenticated: 16 };

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: number) => error instanceof ApiError && error.code === code;

/** Calls an RPC by its REST route. */
export async function call<M extends Method>(method: M, request: Request<M>): Promise<Reply<M>> {
  const [verb = "", template = ""] = routes[method][1].split(" ");
  const fields: Record<string, unknown> = { ...request };
  // A route that serves every project is the same without its project.
  const route = fields.projectId ? template : template.replace("/projects/{project_id}", "");
  let url = route.replace(/\{(\w+)[^}]*\}/g, (_, name: string) => {
    const field = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    const value = String(fields[field]);
    delete fields[field];
    return encodeURIComponent(value);
  });
  const hasBody = verb !== "GET" && verb !== "DELETE";
  if (!hasBody) {
    const pairs = Object.entries(fields).flatMap(([name, value]) =>
      [value].flat().flatMap((item) => (item ? [[name, `${item as string}`]] : [])),
    );
    if (pairs.length > 0) url += `?${new URLSearchParams(pairs).toString()}`;
  }

  let response: Response, body: unknown;
  try {
    response = await fetch(url, {
      method: verb,
      headers: { "Houle-Key": sessionKey() },
      body: hasBody ? JSON.stringify(fields) : undefined,
    });
    body = await response.json();
  } catch {
    throw new ApiError(codes.unavailable, t("The server does not answer. If it has stopped, start it with `houle up`."));
  }
  if (response.ok) return body as Reply<M>;
  const { code, message } = body as { code: number; message: string };
  if (code === codes.unauthenticated) signedOut.set({ why: "" });
  throw new ApiError(code, message);
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 0x8000) binary += String.fromCharCode(...bytes.subarray(at, at + 0x8000));
  return btoa(binary);
}

export const fromBase64 = (encoded: string) => Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));

export const fileToBase64 = async (file: Blob) => toBase64(new Uint8Array(await file.arrayBuffer()));
