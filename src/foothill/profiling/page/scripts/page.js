// Shows the launch that the address names, as in #kernel-1-launch-2/race-1, and switches the theme.

const slot = document.getElementById("launch");
const templates = new Map([...document.querySelectorAll("[data-launch]")].map((each) => [each.dataset.launch, each]));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let shown = { anchor: null, timeline: null }; // the timeline is a promise, if the launch has one

function showLaunch(anchor) {
  if (anchor === shown.anchor) return;
  const choosing = document.activeElement?.matches("select");
  hideTooltip();
  slot.replaceChildren(templates.get(anchor).content.cloneNode(true));
  shown = { anchor, timeline: loadTimeline(anchor, slot.querySelector(".timeline")) };

  const chooser = slot.querySelector("select");
  chooser?.addEventListener("change", () => (location.hash = chooser.value));
  if (choosing) chooser?.focus();
  for (const row of document.querySelectorAll("[data-launches]")) {
    row.ariaCurrent = row.dataset.launches.split(" ").includes(anchor);
  }
}

async function loadTimeline(anchor, section) {
  const packed = document.querySelector(`[data-schedule="${anchor}"]`);
  if (!packed) return null;
  try {
    return new Timeline(section, await Schedule.unpack(JSON.parse(packed.textContent)));
  } catch (error) {
    section.querySelector(".hint").textContent = `This browser cannot draw the timeline: ${error.message}`;
    return null;
  }
}

async function followAddress() {
  const [, anchor, race] = location.hash.match(/^#([\w-]+)(?:\/race-([1-9]\d{0,8}))?$/) ?? [];
  if (!templates.has(anchor)) return;
  showLaunch(anchor);
  const timeline = race && (await shown.timeline);
  if (!timeline) return;
  timeline.showRace(race - 1);
  timeline.box.scrollIntoView({ block: "center" });
  timeline.box.focus({ preventScroll: true, focusVisible: false });
}

async function repaintForTheme() {
  (await shown.timeline)?.changeTheme();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  dataset.theme = dark ? "light" : "dark";
  repaintForTheme();
}

document.getElementById("theme").addEventListener("click", switchTheme);
prefersDark.addEventListener("change", repaintForTheme);
addEventListener("hashchange", followAddress);
addEventListener("scroll", hideTooltip);
addEventListener("click", ({ target }) => {
  const link = target.closest("a") ?? target.closest("[data-launches]")?.querySelector("a");
  if (link?.hash === location.hash) followAddress();
  else if (link) location.hash = link.hash;
});

followAddress();
if (!shown.anchor && templates.size) showLaunch(slot.dataset.foremost);
