// The timeline of one launch: its state, and when it is drawn.

const HOVER_REACH = 3; // pixels

class Timeline {
  constructor(section, schedule) {
    this.schedule = schedule;
    this.box = section.querySelector(".lanes");
    this.canvas = section.querySelector("canvas");
    this.view = new Viewport(schedule);
    this.painter = new Painter(this.canvas, schedule, this.view);
    this.hovered = this.chosenRace = -1;
    this.frame = 0;

    this.canvas.parentElement.style.height = `${this.view.fullHeight}px`;
    this.box.ariaBusy = "false";
    new ResizeObserver(() => this.resize()).observe(this.box);
    this.resize();
    attachControls(this, section);
  }

  resize() {
    const { view, box, canvas } = this;
    Object.assign(view, { width: box.clientWidth, height: box.clientHeight });
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(view.height * devicePixelRatio);
    canvas.style.height = `${view.height}px`;
    this.paint();
  }

  paint() {
    this.frame = 0;
    this.view.scrollTop = this.box.scrollTop;
    this.painter.paint(this.hovered, this.chosenRace);
  }

  requestPaint() {
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  changeTheme() {
    this.painter.readTheme();
    this.requestPaint();
  }

  // Takes the pointer's event, or null if it points at nothing.
  hover(event) {
    const { view, schedule } = this;
    const lane = event && event.offsetX >= NAMES_WIDTH && view.laneAt(event.offsetY);
    this.hovered = lane ? schedule.nearest(lane, view.time(event.offsetX), HOVER_REACH / view.pixelsPerMicrosecond) : -1;
    if (this.hovered >= 0) showTooltip(schedule, this.hovered, event);
    else hideTooltip();
    this.requestPaint();
  }

  showRace(number) {
    const { view, schedule } = this;
    if (!schedule.races.length) return;
    this.chosenRace = number % schedule.races.length;
    const race = schedule.races[this.chosenRace];

    const from = Math.min(...race.map((index) => schedule.start[index]));
    const span = Math.max(...race.map((index) => schedule.end[index])) - from || MIN_SPAN;
    view.show(from - span, 3 * span);

    const [upper, lower] = race.map((index) => view.tops.get(schedule.laneOf(index))).sort((a, b) => a - b);
    this.box.scrollTop = Math.min((upper + lower - view.height) / 2, upper - AXIS_HEIGHT - LANE_HEIGHT);
    this.requestPaint();
  }
}
