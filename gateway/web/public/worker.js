// The installed app may be opened while its server is down. Nothing is cached: this only says so, and keeps trying.
const down = `<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark"><meta http-equiv="refresh" content="3">
<meta name="viewport" content="width=device-width"><title>Houle</title><body style="font: 15px system-ui; margin: 30vh 2em; text-align: center">
<p lang="en">Houle is not running. Start it with <code>houle up</code>.<p lang="fr">Houle est arrêté. Lancez-le avec <code>houle up</code>.`;

self.addEventListener("install", (event) => {
  // Where the browser can, everything but pages goes straight to the network.
  event.waitUntil(event.addRoutes?.({ condition: { not: { requestMode: "navigate" } }, source: "network" }).catch(() => {}));
});

self.addEventListener("fetch", (event) => {
  if (event.request.destination === "document") {
    event.respondWith(fetch(event.request).catch(() => new Response(down, { headers: { "Content-Type": "text/html" } })));
  }
});
