// Draws the timeline. A frame's work depends on the canvas's size, and hardly on the number of instructions.

const BAR_HEIGHT = 16;
const MIN_BAR_WIDTH = 2; // narrower instructions merge into a band, shaded by how busy their pipe is
const SHADES = 6;
const MIN_ARROW_SPACING = 28; // the mean room of a lane's instructions from which on their waits are drawn
const ARROWHEAD = new Path2D("M 0 0 L -5.5 -2.75 V 2.75 Z");
const COLOURS = "card inset rule ink quiet error on-pipe S MTE2 MTE1 M V FIX MTE3 ALL".split(" ");

class Painter {
  constructor(canvas, schedule, view) {
    Object.assign(this, { canvas, schedule, view, pen: canvas.getContext("2d") });
    this.readTheme();
  }

  // A canvas knows no CSS variables, so the element's own style resolves each.
  readTheme() {
    const computed = getComputedStyle(this.canvas);
    this.colours = {};
    for (const name of COLOURS) {
      this.canvas.style.color = `var(--${name})`;
      this.colours[name] = computed.color;
    }
    this.font = computed.fontFamily;
  }

  paint(hovered, chosenRace) {
    const { pen, view, schedule } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    this.fill("card", 0, 0, view.width, view.height);
    for (const time of this.ticks()) this.fill("inset", Math.round(view.x(time)), 0, 1, view.height);

    const lanes = view.visibleLanes;
    lanes.forEach((lane) => this.paintLane(lane));
    lanes.forEach((lane) => this.paintWaits(lane));
    if (hovered >= 0) {
      this.outline(hovered, "ink", 1.5);
      this.paintWait(hovered, "ink");
    }
    schedule.races.forEach((race, number) => this.paintRace(race, number === chosenRace));
    this.paintNames();
    this.paintAxis();
  }

  paintLane(lane) {
    const { schedule, view, pen } = this;
    const { start, end, busyBefore } = schedule;
    const top = view.y(lane) - BAR_HEIGHT / 2;
    const scale = view.pixelsPerMicrosecond;
    const until = view.from + view.span;
    const band = { left: 0, right: 0, shade: 0 };
    const paintBand = () => {
      pen.globalAlpha = 0.3 + (0.7 * band.shade) / SHADES;
      this.fill(lane.pipe, band.left, top, band.right - band.left, BAR_HEIGHT);
      pen.globalAlpha = 1;
    };

    let index = schedule.firstAt(lane, view.from);
    while (index < lane.last && start[index] <= until) {
      if ((end[index] - start[index]) * scale >= MIN_BAR_WIDTH) {
        this.paintBar(index++, lane, top);
        continue;
      }
      const left = Math.max(band.right, Math.floor(view.x(start[index])));
      const limit = view.time(left + MIN_BAR_WIDTH);
      let next = firstWhere(index + 1, lane.last, (each) => start[each] >= limit);
      if ((end[next - 1] - start[next - 1]) * scale >= MIN_BAR_WIDTH) next--;
      const busy = ((busyBefore[next] - busyBefore[index]) * scale) / MIN_BAR_WIDTH;
      const shade = next === index + 1 ? SHADES / 2 : Math.ceil(Math.min(1, busy) * SHADES);
      if (left > band.right || shade !== band.shade) {
        paintBand();
        Object.assign(band, { left, shade });
      }
      band.right = left + MIN_BAR_WIDTH;
      index = next;
    }
    paintBand();
  }

  paintBar(index, lane, top) {
    const [left, right] = this.edges(index);
    this.fill(lane.pipe, left, top, right - left - (right - left > 4 ? 1 : 0), BAR_HEIGHT);

    const textLeft = Math.max(left, NAMES_WIDTH) + 5;
    const room = right - textLeft - 4;
    if (room < 16) return;
    const { name, line } = this.schedule.callOf(index);
    this.pen.font = `11px ${this.font}`;
    const text = [line ? `${name} · line ${line}` : name, name].find((each) => this.pen.measureText(each).width <= room);
    if (text) this.write("on-pipe", text, textLeft, top + BAR_HEIGHT / 2 + 0.5);
  }

  paintWaits(lane) {
    const { schedule, view } = this;
    const first = schedule.firstAt(lane, view.from);
    const last = Math.min(lane.last, schedule.firstAt(lane, view.from + view.span) + 1);
    if ((last - first) * MIN_ARROW_SPACING > view.width - NAMES_WIDTH) return;
    for (let index = first; index < last; index++) this.paintWait(index, "quiet");
  }

  // From the end of the awaited instruction to the start of the one that it held up.
  paintWait(index, colour) {
    const { schedule, view, pen } = this;
    const awaited = schedule.awaited[index];
    if (awaited < 0) return;
    const [fromY, laneY] = [awaited, index].map((each) => view.y(schedule.laneOf(each)));
    const down = laneY >= fromY ? 1 : -1;
    const from = { x: view.x(schedule.end[awaited]), y: fromY + (down * BAR_HEIGHT) / 2 };
    const to = { x: view.x(schedule.start[index]), y: laneY - (down * BAR_HEIGHT) / 2 };
    if (to.x < NAMES_WIDTH || to.x > view.width) return;
    const length = Math.min(Math.hypot(to.x - from.x, to.y - from.y), view.width + view.height);

    pen.save();
    pen.translate(to.x, to.y);
    pen.rotate(Math.atan2(to.y - from.y, to.x - from.x));
    this.fill(colour, -length, -0.5, length - 3, 1);
    pen.fill(ARROWHEAD);
    pen.restore();
  }

  paintRace(race, chosen) {
    const { schedule, view, pen } = this;
    const [from, to] = race.map((index) => {
      const [left, right] = this.edges(index);
      return { left, right, x: (left + right) / 2, y: view.y(schedule.laneOf(index)) };
    });
    const [sharedLeft, sharedRight] = [Math.max(from.left, to.left), Math.min(from.right, to.right)];
    if (sharedLeft < sharedRight) from.x = to.x = (sharedLeft + sharedRight) / 2;
    race.forEach((index) => this.outline(index, "error", chosen ? 3 : 2));

    const gutter = to.y + (from.y < to.y ? -LANE_HEIGHT : LANE_HEIGHT) / 2;
    const edge = ({ y }) => y + (Math.sign(gutter - y) * BAR_HEIGHT) / 2;
    pen.lineWidth = 2;
    pen.beginPath();
    pen.moveTo(from.x, edge(from));
    pen.lineTo(from.x, gutter);
    pen.lineTo(to.x, gutter);
    pen.lineTo(to.x, edge(to));
    pen.stroke();

    if (race.every((index) => schedule.end[index] < view.from || schedule.start[index] > view.from + view.span)) return;
    const text = schedule.races.length > 1 ? `race ${schedule.races.indexOf(race) + 1}` : "race";
    pen.font = `600 11px ${this.font}`;
    const width = pen.measureText(text).width + 12;
    const left = Math.min(Math.max(to.right + 1, NAMES_WIDTH), view.width - width);
    this.fill("error", left, to.y - BAR_HEIGHT / 2 - 2, width, BAR_HEIGHT + 4);
    this.write("card", text, left + 6, to.y + 0.5);
  }

  paintNames() {
    const { view, pen } = this;
    this.fill("card", 0, 0, NAMES_WIDTH, view.height);
    this.fill("rule", NAMES_WIDTH - 1, 0, 1, view.height);
    for (const core of view.visibleCores) {
      this.fill("rule", 0, core.top + core.height - view.scrollTop, view.width, 1);
      pen.font = `600 11px ${this.font}`;
      this.write("ink", core.name, 10, view.y(core.lanes[0]));
      pen.font = `11px ${this.font}`;
      for (const lane of core.lanes) this.write("quiet", lane.pipe, NAMES_WIDTH - 10, view.y(lane), "right");
    }
  }

  paintAxis() {
    const { view } = this;
    this.fill("inset", 0, 0, view.width, AXIS_HEIGHT);
    this.pen.font = `11px ${this.font}`;
    for (const time of this.ticks()) {
      const x = Math.round(view.x(time));
      this.fill("rule", x, 5, 1, AXIS_HEIGHT - 5);
      const text = formatMoment(time, this.tickStep, view.from + view.span);
      if (x + 5 + this.pen.measureText(text).width < view.width) this.write("quiet", text, x + 5, AXIS_HEIGHT / 2 + 1);
    }
  }

  get tickStep() {
    return roundStep(90 / this.view.pixelsPerMicrosecond);
  }

  *ticks() {
    const { view, tickStep } = this;
    for (let count = Math.max(0, Math.ceil(view.from / tickStep)); count * tickStep < view.from + view.span; count++) {
      yield count * tickStep;
    }
  }

  edges(index) {
    return [this.schedule.start[index], this.schedule.end[index]].map((time) => this.view.nearX(time));
  }

  outline(index, colour, thickness) {
    const [left, right] = this.edges(index);
    const top = this.view.y(this.schedule.laneOf(index)) - BAR_HEIGHT / 2;
    this.pen.strokeStyle = this.colours[colour];
    this.pen.lineWidth = thickness;
    this.pen.strokeRect(left - 1, top - 1, Math.max(right - left, MIN_BAR_WIDTH) + 1, BAR_HEIGHT + 2);
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, width, height);
  }

  write(colour, text, x, y, alignment = "left") {
    this.pen.fillStyle = this.colours[colour];
    this.pen.textAlign = alignment;
    this.pen.fillText(text, x, y);
  }
}
