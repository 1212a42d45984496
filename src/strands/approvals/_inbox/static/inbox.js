// Every page works without this script. It keeps a page fresh, and shows times in the reader's time zone.
//
// The server marks the parts that may be replaced with `data-live`. Controls that a person types into are never
// inside such a part. The attributes of <body> say how often to look, and in which state the question is.
"use strict";

const timeFormat = new Intl.DateTimeFormat(undefined, {
  day: "numeric", month: "short", year: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
// The HTML that the server last sent for each live part. A part that has not changed is left alone.
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const address = document.body.dataset.address || location.href;

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = timeFormat.format(new Date(time.dateTime));
  }
}

function replaceLiveParts(fresh) {
  const focusedId = document.activeElement.id;
  for (const part of fresh.querySelectorAll("[data-live]")) {
    if (sent.get(part.id) !== part.innerHTML) {
      sent.set(part.id, part.innerHTML);
      document.getElementById(part.id).replaceChildren(...part.childNodes);
      showLocalTimes();
    }
  }
  if (focusedId && document.activeElement.id !== focusedId) {
    document.getElementById(focusedId)?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const response = await fetch(address, { redirect: "error", signal: AbortSignal.timeout(60000) });
  if (!response.ok) {
    throw new Error(`The server answered ${response.status}`);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if ("running" in document.body.dataset && !("running" in fresh.body.dataset)) {
    location.replace(address); // A page that shows a running resume has no form, so nothing is lost.
    return;
  }
  replaceLiveParts(fresh);
  for (const button of document.querySelectorAll("#answer button")) {
    button.disabled = !("open" in fresh.body.dataset);
  }
}

async function refreshAndReport() {
  if (!document.hidden) {
    const stale = document.getElementById("stale");
    await refresh().then(() => { stale.hidden = true; }, () => { stale.hidden = false; });
  }
}

async function keepFresh(seconds) {
  document.addEventListener("visibilitychange", refreshAndReport);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    await refreshAndReport();
  }
}

showLocalTimes();
if (document.body.dataset.refreshSeconds) {
  keepFresh(Number(document.body.dataset.refreshSeconds));
}
