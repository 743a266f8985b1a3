// A plan can be read, released and run without the scripts. They make no markup of their own: only text.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A live region speaks whenever it is written to.
function say(region, text) {
  if (region.textContent !== text) region.textContent = text;
}

function startOn(starters) {
  for (const [selector, start] of Object.entries(starters)) all(selector).forEach((element) => start(element));
}

// Gives JSON, or for "document" a piece of the page as the server drew it. A refusal is thrown in its own words.
function ask(address, { form, type = "json" } = {}) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: type, timeout: 60000 });
    request.open(form ? "POST" : "GET", address);
    request.onloadend = () => {
      // Another page that has since taken this port refuses the token.
      const lost = request.status === 0 || request.status === 403;
      say(byId("lost"), lost ? "planlog does not answer, so this page may be out of date. Start it again with planlog review." : "");
      if (request.status === 200) resolve(request.response);
      else reject(new Error(request.response?.body?.textContent ?? request.response?.error ?? "planlog does not answer."));
    };
    request.send(form);
  });
}

// A large run is checked again before its page follows, which takes a while.
addEventListener("submit", ({ submitter }) => submitter?.classList.add("pressed"));
