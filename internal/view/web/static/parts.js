// The pieces that several pages show.

import { find, h, onClick } from "./dom.js";
import { clock, count, duration, factor, plural, since, unix, visible, words } from "./format.js";

/**
 * Each state and severity has a shape of its own, so that none depends on color.
 * @type {Record<string, string>}
 */
const shapes = {
  stalled: "M5.4 1.8h5.2l3.6 3.6v5.2l-3.6 3.6H5.4l-3.6-3.6V5.4zM5.5 8h5",
  falling_behind: "M3.5 12.5l9-9M6 3.5h6.5V10",
  draining: "M3.5 3.5l9 9M12.5 6v6.5H6",
  keeping_up: "M3 8.5l3.5 3.5L13 4.5",
  parked: "M5.5 3.5v9M10.5 3.5v9",
  unknown: "M5.2 5.5a2.8 2.8 0 1 1 4.3 2.4C8.5 8.5 8 9 8 10M8 13v.1",
  critical: "M8 1.8a6.2 6.2 0 1 0 .01 0zM8 5v3.3M8 11v.1",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.7v2.5M8 11.4v.1",
};
shapes.ok = shapes.keeping_up;

/** The states, worst first. */
export const states = ["stalled", "falling_behind", "draining", "keeping_up", "parked", "unknown"];

/** @param {string} name a state or a severity */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true", "data-tone": name }, h("path", { d: shapes[name] }));
}

/**
 * @param {string} tone a state or a severity
 * @param {string} [text]
 */
export function badge(tone, text = words(tone)) {
  return h("span.badge", { "data-tone": tone }, icon(tone), text);
}

/**
 * Returns a verdict's headline, with the time at which the queue clears in the reader's zone.
 * @param {api.Verdict} verdict
 * @param {string} now
 */
export function headline(verdict, now) {
  return verdict.headline + (verdict.clears_at ? `, about ${clock(unix(verdict.clears_at), unix(now))}` : "");
}

/**
 * Returns the labels that tell a queue from others of its name.
 * @param {{source: string, vhost: string, group: string}} queue
 */
export function place(queue) {
  const vhost = queue.vhost !== "/" && queue.vhost && `vhost ${queue.vhost}`;
  return visible([queue.group && `group ${queue.group}`, vhost, queue.source].filter(Boolean).join(" · "));
}

/** @param {api.Queue} queue */
export function oldestAge(queue) {
  const age = queue.oldest_age_seconds;
  if (typeof age !== "number") return duration(age);
  return (queue.reasons.age_is_lower_bound ? "≥ " : "") + (age > 0 && age < 1 ? "< 1s" : duration(Math.round(age)));
}

/** @param {api.Finding} finding */
export function findingTitle(finding) {
  return words(finding.name) + (finding.suspected ? " (suspected)" : "");
}

/**
 * Returns a finding in full.
 * @param {api.Finding} finding
 * @param {string} now
 * @param {string} [source] its name, if that is not plain from the page
 */
export function findingItem(finding, now, source) {
  const when = finding.last_seen ? `last seen ${since(finding.last_seen, now)} ago` : finding.since && `for ${since(finding.since, now)}`;
  const about = [source, finding.subject, when];
  return h("li.finding", { "data-key": `${source} ${finding.name} ${finding.subject}` },
    h("div.finding-head", {},
      h("h3", {}, findingTitle(finding)), badge(finding.severity),
      h("span.muted", {}, visible(about.filter(Boolean).join(" · ")))),
    h("p", {}, visible(finding.evidence)),
    finding.cause && h("p.muted", {}, withCode(finding.cause)),
    finding.advice && h("p", {}, h("strong", {}, "Do: "), withCode(finding.advice)));
}

/** @param {string} text in which backticks mark commands and keys */
function withCode(text) {
  return visible(text).split(/`([^`]+)`/).map((part, i) => (i % 2 === 1 ? h("code", {}, part) : part));
}

/**
 * Returns a notice of one line.
 * @param {api.Severity} tone
 * @param {string} title
 * @param {string} text
 */
export function notice(tone, title, text) {
  return h("p.notice", { "data-tone": tone, "data-key": title },
    icon(tone), h("span", {}, h("strong", {}, visible(title)), " ", visible(text)));
}

/**
 * Returns what keeps capmon from seeing all of a source.
 * @param {api.Source} source
 * @param {string} now
 */
export function sourceNotices(source, now) {
  if (source.up === null) return [notice("unknown", `${source.name} is being read for the first time.`, "")];
  if (!source.up) {
    const lastRead = source.last_success ? `Last read ${since(source.last_success, now)} ago.` : "It has never been read.";
    return [notice(source.severity, `${source.name} is down:`, `${source.failure?.replace(/\.$/, "")}. ${lastRead}`)];
  }
  const notices = [];
  if (source.incomplete) notices.push(notice("warning", `${source.name} may have more queues:`, source.incomplete));
  if (source.truncated > 0) {
    notices.push(notice("warning", `${source.name} has too many queues:`, `${source.truncated} are left out. Ignore some in the config, or raise its limit.`));
  }
  return notices;
}

/**
 * Returns a bar that is filled to a share.
 * @param {number} share
 * @param {string} [tone]
 */
export function bar(share, tone) {
  return h("svg.bar", { "aria-hidden": "true", "data-tone": tone },
    h("rect", { width: `${(100 * Math.min(1, Math.max(0, share))).toFixed(1)}%`, height: "100%" }));
}

/**
 * Returns what stands in place of a list.
 * @param {string} heading
 * @param {string} text
 * @param {string} [clear] the text of a button that removes the filter
 */
export function empty(heading, text, clear) {
  return h("section.card.empty", {}, h("h2", {}, heading), h("p.muted", {}, visible(text)), clear && h("button", { "data-clear": true }, clear));
}

/**
 * Returns a queue's name as a link to its page, over where it is and whose.
 * @param {{source: string, vhost: string, group: string, queue: string, key: string, labels?: Record<string, string>, role?: api.Role}} queue
 */
export function queueLink(queue) {
  const role = queue.role && queue.role.name !== "work" ? [queue.role.name.replace("_", " ")] : [];
  const where = [...Object.values(queue.labels ?? {}).map(visible), ...role, place(queue)].join(" · ");
  return [h("a.name", { href: `queue?${queue.key}` }, visible(queue.queue) || "(no name)"), h("div.muted", { title: where }, where)];
}

/** The number of queues on a page. */
export const pageSize = 50;

/**
 * Returns the buttons that lead through a list of queues, if it has several pages.
 * @param {number} offset
 * @param {number} shown
 * @param {number} matched
 */
export function pager(offset, shown, matched) {
  return shown < matched && h("nav.pager", { "aria-label": "Pages" },
    h("span.muted", {}, `${count(offset + 1)}–${count(offset + shown)} of ${plural(matched, "queue")}`),
    h("button", { "data-offset": offset > pageSize ? offset - pageSize : "", disabled: offset === 0 }, "← Previous"),
    h("button", { "data-offset": offset + pageSize, disabled: offset + shown >= matched }, "Next →"));
}

/**
 * Returns a text with a button that copies it.
 * @param {string} id
 * @param {string} heading
 * @param {string} text
 */
export function pasteable(id, heading, text) {
  return h("section.paste", {},
    h("div.card-head", {}, h("h3", {}, heading), h("button", { "data-copy": id }, "Copy")),
    h("pre", { id, tabindex: 0 }, text));
}

onClick("data-copy", (id) => {
  const text = find(id, Element);
  // Over plain HTTP a browser has no clipboard to offer, and the reader copies the selection.
  getSelection()?.selectAllChildren(text);
  navigator.clipboard?.writeText(text.textContent ?? "").catch(() => {});
});

/**
 * Returns a queue's drain multiplier or, until that is known, its floor.
 * @param {api.Queue} queue
 */
export function multiplier({ drain_multiplier: known, drain_multiplier_at_least: floor }) {
  return known === null && floor !== null ? `≥ ${factor(floor)}` : factor(known);
}
