import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { createRoot } from "react-dom/client";
import { queries } from "./api/queries";
import { redeemLink } from "./api/session";
import { App } from "./shell/App";
import { applyPreferences } from "./state/preferences";
import "./styles/index.css";

setNonce(document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "");
// A newer build has replaced the files that this page would load.
window.addEventListener(
  "vite:preloadError",
  () =>
    void fetch("/").then(
      () => location.reload(),
      () => undefined,
    ),
);

await Promise.all([redeemLink(), applyPreferences()]);
createRoot(document.getElementById("app")!).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
// It is absent on plain HTTP beyond this machine, and only adds a page for when the server is down.
navigator.serviceWorker?.register("/worker.js").catch(() => undefined);
