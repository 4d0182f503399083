// What the pages do after the server has drawn them. Text only ever goes in through `textContent`.
//
//   data-api="METHOD URL"  on a form or button: calls the REST API with the form's fields and `data-body`
//   data-done, data-then   what to say, or where to go, afterwards; {name} stands for a field of the reply
//   data-live              on an element with an id: follows the server, while the body has `data-refresh`
//   data-key               the keys that press an element

const REFRESH_MS = 3000;
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const filled = (text, reply, encode = String) => text.replace(/\{(\w+)\}/g, (_, name) => encode(reply[name]));
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

let toastTimer;
function toast(text, isProblem = false) {
  Object.assign($("#toast"), { textContent: text, className: isProblem ? "critical" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), isProblem ? 12000 : 5000);
}

// Following the server

const drawn = new Map($$("[data-live]").map((region) => [region.id, region.innerHTML]));
let [latestRefresh, changesUnderWay] = [0, 0];

function isInUse(region) {
  const selection = getSelection();
  if (!selection.isCollapsed && region.contains(selection.anchorNode)) return true;
  return region.contains(document.activeElement) && document.activeElement.matches("select");
}

function redraw(region, fresh, isOwn) {
  const known = new Set($$("[data-row]", region).map((row) => row.dataset.row));
  const ticked = new Set($$("[data-tick]:checked", region).map((box) => box.value));
  const unfolded = $$("details[open]", region).map((one) => one.id);
  const focus = region.contains(document.activeElement) ? document.activeElement : null;
  const row = focus?.closest("[data-row]");
  const place = $$("[data-row]", region).indexOf(row);
  drawn.set(region.id, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  const rows = $$("[data-row]", region);
  for (const box of $$("[data-tick]", region)) box.checked = ticked.has(box.value);
  for (const one of $$("details", region)) one.open = unfolded.includes(one.id);
  for (const added of rows.filter((one) => !known.has(one.dataset.row))) added.classList.add("fresh");
  // Only the analyst's own change moves the keys on to the next row. After anyone else's, they would hit the wrong one.
  const successor = rows.find((one) => one.dataset.row === row?.dataset.row) ?? (isOwn && rows[Math.min(place, rows.length - 1)]);
  const twin = focus && $$("a, button, select", region).find((one) => (one.id ? one.id === focus.id : one.isEqualNode(focus)));
  (twin ?? (successor ? $("[data-open]", successor) : null))?.focus({ preventScroll: true });
}

async function pageAt(url) {
  const reply = await fetch(url, { signal: AbortSignal.timeout(20000) });
  if (reply.redirected) location.reload(); // The session has ended.
  if (!reply.ok || reply.redirected) throw new Error(reply.statusText);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

async function loadParts() {
  for (const part of $$("[data-part]")) {
    try {
      part.replaceChildren(...(await pageAt(part.dataset.part)).body.childNodes);
    } catch {
      part.textContent = "This part could not be loaded.";
    }
  }
}

async function refresh(afterChange = false) {
  if (changesUnderWay && !afterChange) return;
  const number = ++latestRefresh;
  try {
    const page = await pageAt(location.href);
    if (number !== latestRefresh) return;
    document.title = page.title;
    let changed = false;
    for (const region of $$("[data-live]")) {
      const fresh = page.getElementById(region.id);
      if (fresh && (afterChange || (fresh.innerHTML !== drawn.get(region.id) && !isInUse(region)))) {
        redraw(region, fresh, afterChange);
        changed = true;
      }
    }
    $("#stale").hidden = true;
    showTicks();
    if (changed) loadParts();
  } catch {
    $("#stale").hidden = false;
  }
}

async function follow() {
  await refresh();
  setTimeout(follow, document.hidden ? 10 * REFRESH_MS : REFRESH_MS);
}

// Calling the API

function call(method, url, body, progress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // Unlike `fetch`, it reports an upload's progress.
    const isFile = body instanceof File;
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRF-Token", $("[name=csrf]").value);
    request.setRequestHeader("Content-Type", isFile ? "application/octet-stream" : "application/json");
    if (progress) request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
    request.onerror = () => reject(new Error("the console cannot be reached"));
    request.onload = () => {
      if (request.status < 300) resolve(request.response ?? {});
      else reject(new Error(request.response?.detail ?? `the console answered ${request.status}`));
    };
    request.send(isFile ? body : JSON.stringify(body));
  });
}

const words = (text) => text.split(/[\s,;]+/).filter(Boolean);
const READERS = {
  text: (text) => text,
  optional: (text) => text || undefined,
  number: (text) => (text === "" ? undefined : Number(text)),
  words,
  numbers: (text) => words(text).map((word) => (/^\d+$/.test(word) ? Number(word) : word)),
  days: (text) => (text ? new Date(Date.now() + text * 86400000).toISOString() : undefined),
};

function fieldsOf(form) {
  const fields = {};
  for (const field of form.elements) {
    if (!field.name || (field.type === "radio" && !field.checked)) continue;
    fields[field.name] = READERS[field.dataset.as ?? "text"](field.value.trim());
  }
  return form.dataset.list ? { [form.dataset.list]: [fields] } : fields;
}

function agreed(question, answer) {
  $("#question").textContent = question;
  $("#agree").textContent = answer;
  $("#confirm").returnValue = "";
  $("#confirm").showModal();
  return new Promise((resolve) => ($("#confirm").onclose = () => resolve($("#confirm").returnValue === "yes")));
}

async function carryOut(source, body) {
  const { api, confirm, done, then, secret } = source.dataset;
  const [method, url] = api.split(" ");
  const button = source.matches("form") ? $("button:not([type=button])", source) : source;
  const [problem, progress] = [$(".notice[role=alert]", source), $("progress", source)];
  // Chosen before anything is awaited, since the list may change meanwhile.
  const ids = url.includes("{id}") ? chosenRows() : [null];
  if (!ids.length || (confirm && !(await agreed(confirm, button.firstChild.textContent.trim())))) return;
  if (source.ariaBusy === "true") return;
  try {
    [source.ariaBusy, changesUnderWay, latestRefresh] = ["true", changesUnderWay + 1, latestRefresh + 1];
    if (problem) problem.textContent = "";
    if (progress) progress.hidden = false;
    const named = body instanceof File ? `${url}&name=${encodeURIComponent(body.name.slice(-150))}` : url;
    let reply;
    for (const id of ids) reply = await call(method, named.replace("{id}", id), body, progress);
    if (reply.problem && source.dataset.checks !== undefined) throw new Error(reply.problem);
    if (then) return then === "." ? location.reload() : location.assign(filled(then, reply, encodeURIComponent));
    source.closest("dialog")?.close();
    source.reset?.();
    for (const box of $$("[data-tick]")) box.checked = false;
    if (secret) {
      $("#secret-title").textContent = done;
      $("#secret-text").textContent = reply[secret];
      $("#secret").showModal();
    } else if (done) {
      const ignored = reply.ignored_columns?.length ? ` Columns not read: ${reply.ignored_columns.join(", ")}.` : "";
      toast(filled(done, reply) + ignored);
    }
  } catch (error) {
    if (problem) problem.textContent = sentence(error.message);
    else toast(sentence(error.message), true);
  } finally {
    source.ariaBusy = "false";
    if (progress) progress.hidden = true;
    await refresh(true);
    changesUnderWay--;
  }
}

// Rows

function chosenRows() {
  const ticked = $$("[data-tick]:checked").map((box) => box.value);
  const row = document.activeElement.closest("[data-row]");
  return ticked.length ? ticked : row ? [row.dataset.row] : [];
}

function showTicks() {
  if (!$("#bulk")) return;
  const count = $$("[data-tick]:checked").length;
  $("#bulk").hidden = !count;
  $("#filters").hidden = Boolean(count);
  $("#ticked").textContent = `${count} selected`;
}

function move(step) {
  const rows = $$("[data-row]");
  const next = rows[Math.max(0, rows.indexOf(document.activeElement.closest("[data-row]")) + step)];
  if (next) $("[data-open]", next).focus();
}

// Events

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  const file = $("[type=file]", form)?.files[0];
  if (file?.size > form.dataset.mib * 2 ** 20) $("[role=alert]", form).textContent = `The file is larger than ${form.dataset.mib} MiB`;
  else carryOut(form, file ?? { ...fieldsOf(form), ...JSON.parse(form.dataset.body ?? "{}") });
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { api, body, dialog, fill, action } = button?.dataset ?? {};
  if (dialog) {
    const form = $("form", $(dialog));
    for (const [name, value] of Object.entries(JSON.parse(fill ?? "{}"))) form.elements.namedItem(name).value = value;
    if (action) form.dataset.api = action;
    $(dialog).showModal();
  } else if (api) carryOut(button, JSON.parse(body ?? "{}"));
  else if (button?.matches("[data-close]")) button.closest("dialog").close();
  else if (button?.matches("[data-print]")) print();
  else if (button?.matches("[data-copy]")) navigator.clipboard.writeText($("#secret-text").textContent).then(() => (button.textContent = "Copied"));
  else if (!target.closest("a, button, input, label") && getSelection().isCollapsed) {
    target.closest("[data-row]")?.querySelector("[data-open]").click();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) for (const box of $$("[data-tick]")) box.checked = target.checked;
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  showTicks();
});

for (const zone of $$(".drop")) {
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    $("input", zone).files = event.dataTransfer.files;
  });
}

$("#secret").addEventListener("close", () => {
  $("#secret-text").textContent = "";
  $("[data-copy]").textContent = "Copy";
});

let prefix = "";
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) return target.form.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) return key === "Escape" && target.blur();
  const keys = prefix + key;
  prefix = keys === "g" ? "g " : "";
  const bound = $$("[data-key]").find((one) => one.dataset.key === keys);
  if (keys === "j" || keys === "k") move(keys === "j" ? 1 : -1);
  else if (keys === "x") target.closest("[data-row]")?.querySelector("[data-tick]")?.click();
  else if (bound && !event.repeat) bound.matches("input, textarea") ? bound.focus() : bound.click(); // A held key must not close a whole queue.
  else return;
  event.preventDefault();
});

loadParts();
if ("refresh" in document.body.dataset) {
  setTimeout(follow, REFRESH_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
