// Turns the wheel, the pointer, keys and buttons into a timeline's moves.

const ZOOM_STEP = 1.6;
const PAN_STEP = 120; // pixels
const PIXELS_PER_WHEEL_LINE = 30;
const SCROLL_PAUSE = 400; // milliseconds after which a turn of the wheel no longer continues the page's scrolling
const KEYS = {
  zoomIn: ["w", "+", "="],
  zoomOut: ["s", "-"],
  earlier: ["a", "arrowleft"],
  later: ["d", "arrowright"],
  fit: ["0"],
  nextRace: ["r"],
};

let lastPageScroll = -Infinity;
addEventListener("wheel", (event) => {
  if (!event.defaultPrevented) lastPageScroll = event.timeStamp;
});

function attachControls(timeline, section) {
  const { view, box, canvas } = timeline;
  const actions = {
    zoomIn: () => view.zoom(ZOOM_STEP),
    zoomOut: () => view.zoom(1 / ZOOM_STEP),
    earlier: () => view.pan(-PAN_STEP),
    later: () => view.pan(PAN_STEP),
    fit: () => view.fit(),
    nextRace: () => timeline.showRace(timeline.chosenRace + 1),
  };
  const perform = (action) => {
    actions[action]();
    timeline.hover(null);
  };

  for (const button of section.querySelectorAll("[data-action]")) {
    button.addEventListener("click", () => perform(button.dataset.action));
  }
  section.addEventListener("keydown", (event) => {
    const action = Object.keys(KEYS).find((name) => KEYS[name].includes(event.key.toLowerCase()));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    perform(action);
  });

  canvas.addEventListener("wheel", (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const scrolls = event.offsetX < NAMES_WIDTH || event.timeStamp - lastPageScroll < SCROLL_PAUSE;
    if (scrolls && !sideways && !event.ctrlKey) return;

    event.preventDefault();
    if (sideways) view.pan((event.deltaX || event.deltaY) * unit);
    else view.zoom(ZOOM_STEP ** ((-event.deltaY * unit) / 100), event.offsetX);
    timeline.hover(event);
  });

  let dragged = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    dragged = event;
    timeline.hover(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (dragged) {
      view.pan(dragged.clientX - event.clientX);
      box.scrollTop += dragged.clientY - event.clientY;
      dragged = event;
    }
    timeline.hover(dragged ? null : event);
  });
  canvas.addEventListener("lostpointercapture", () => (dragged = null));
  canvas.addEventListener("mouseleave", () => timeline.hover(null));
  box.addEventListener("scroll", () => timeline.hover(null));
}
