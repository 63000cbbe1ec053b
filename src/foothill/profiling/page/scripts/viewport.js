// Where times and lanes lie on the canvas, in CSS pixels.

const AXIS_HEIGHT = 24;
const LANE_HEIGHT = 26;
const CORE_PADDING = 3;
const NAMES_WIDTH = 124;
const MIN_SPAN = 0.005; // microseconds
const SLACK = 0.01; // of the duration, left free at each end

class Viewport {
  constructor(schedule) {
    const duration = Math.max(MIN_SPAN, schedule.lastEnd - schedule.firstStart);
    this.earliest = schedule.firstStart - SLACK * duration;
    this.fullSpan = (1 + 2 * SLACK) * duration;
    this.width = this.height = this.scrollTop = 0;
    this.cores = [];
    this.tops = new Map();

    let y = AXIS_HEIGHT;
    for (const [name, lanes] of Map.groupBy(schedule.lanes, (lane) => lane.core)) {
      const height = lanes.length * LANE_HEIGHT + 2 * CORE_PADDING;
      this.cores.push({ name, lanes, top: y, height });
      lanes.forEach((lane, row) => this.tops.set(lane, y + CORE_PADDING + row * LANE_HEIGHT));
      y += height;
    }
    this.fullHeight = y;
    this.fit();
  }

  get pixelsPerMicrosecond() {
    return Math.max(1, this.width - NAMES_WIDTH) / this.span;
  }

  get visibleCores() {
    return this.cores.filter(({ top, height }) => top + height > this.scrollTop && top < this.scrollTop + this.height);
  }

  get visibleLanes() {
    return this.visibleCores.flatMap((core) => core.lanes);
  }

  x(time) {
    return NAMES_WIDTH + (time - this.from) * this.pixelsPerMicrosecond;
  }

  // Canvases draw badly at coordinates far outside.
  nearX(time) {
    return Math.min(Math.max(this.x(time), NAMES_WIDTH - 20), this.width + 20);
  }

  time(x) {
    return this.from + (x - NAMES_WIDTH) / this.pixelsPerMicrosecond;
  }

  // Of the middle of a lane.
  y(lane) {
    return this.tops.get(lane) - this.scrollTop + LANE_HEIGHT / 2;
  }

  laneAt(y) {
    return y > AXIS_HEIGHT && this.visibleLanes.find((lane) => Math.abs(this.y(lane) - y) <= LANE_HEIGHT / 2);
  }

  show(from, span) {
    this.span = Math.min(Math.max(span, MIN_SPAN), this.fullSpan);
    this.from = Math.min(Math.max(from, this.earliest), this.earliest + this.fullSpan - this.span);
  }

  fit() {
    this.show(this.earliest, this.fullSpan);
  }

  pan(pixels) {
    this.show(this.from + pixels / this.pixelsPerMicrosecond, this.span);
  }

  // The time at `x` stays where it is.
  zoom(factor, x = (NAMES_WIDTH + this.width) / 2) {
    const pivot = this.time(x);
    const span = Math.max(this.span / factor, MIN_SPAN);
    this.show(pivot - ((pivot - this.from) * span) / this.span, span);
  }
}
