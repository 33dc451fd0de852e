import { Store } from "../state/store";

/** The half of the token that the page holds. The other half is a cookie that no script can read. */
export const sessionKey = () => localStorage.getItem("key") ?? "";

/** Set once the server has refused the session, with why a link failed if one did. */
export const signedOut = new Store<{ why: string } | undefined>(undefined);

/** Signs in with the one-time code in the address, if there is one. */
export async function redeemLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  let why = "";
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    try {
      const reply = await fetch("/auth/session", { method: "POST", body: JSON.stringify({ code }) });
      const body = (await reply.json()) as { key?: string; message?: string };
      if (body.key) localStorage.setItem("key", body.key);
      why = body.message ?? "";
    } catch (error) {
      why = String(error);
    }
  }
  if (!sessionKey()) signedOut.set({ why });
}

export async function signOut() {
  await fetch("/auth/session", { method: "DELETE", headers: { "Houle-Key": sessionKey() } });
  localStorage.removeItem("key");
  sessionStorage.clear();
  location.assign("/");
}

// Signing in or out in one window does so in all, and a link may be pasted into a window that is already open.
window.addEventListener("storage", (event) => event.key === "key" && (signedOut.get() || !event.newValue) && location.reload());
window.addEventListener("hashchange", () => location.hash.startsWith("#code=") && location.reload());
