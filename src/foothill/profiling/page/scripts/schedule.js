// The instructions of one launch, unpacked from what columns.py wrote. An instruction is an index into the columns.

class Schedule {
  static async unpack(packed) {
    const inflated = Object.entries(packed.columns).map(async ([name, text]) => [name, await inflateColumn(text)]);
    return new Schedule(packed, Object.fromEntries(await Promise.all(inflated)));
  }

  constructor({ tick, lanes, calls, races }, { gap, length, call, blockStep, bytes, waits, awaitedStep }) {
    const count = gap.length;
    Object.assign(this, { lanes, calls, races, call, bytes: new Uint32Array(bytes.buffer) });
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    this.block = new Uint32Array(count);
    this.awaited = new Int32Array(count);
    this.busyBefore = new Float64Array(count + 1);

    let now = 0, block = 0, awaited = 0, waiters = 0;
    for (let index = 0; index < count; index++) {
      this.start[index] = (now += gap[index]) * tick;
      this.end[index] = (now += length[index]) * tick;
      this.block[index] = block += blockStep[index];
      this.awaited[index] = waits[index] ? (awaited += awaitedStep[waiters++]) : -1;
      this.busyBefore[index + 1] = this.busyBefore[index] + length[index] * tick;
    }
    this.firstStart = Math.min(...lanes.map((lane) => this.start[lane.first]));
    this.lastEnd = Math.max(...lanes.map((lane) => this.end[lane.last - 1]));
  }

  callOf(index) {
    return this.calls[this.call[index]];
  }

  laneOf(index) {
    return this.lanes[firstWhere(0, this.lanes.length, (lane) => this.lanes[lane].last > index)];
  }

  // The first instruction of the lane that has not ended before the time, or else `lane.last`.
  firstAt(lane, time) {
    return firstWhere(lane.first, lane.last, (index) => this.end[index] >= time);
  }

  // The instruction of the lane that is closest to the time, or -1 if none is within reach.
  nearest(lane, time, reach) {
    const next = this.firstAt(lane, time);
    const ahead = next < lane.last ? this.start[next] - time : Infinity;
    const behind = next > lane.first ? time - this.end[next - 1] : Infinity;
    if (Math.min(ahead, behind) > reach) return -1;
    return ahead <= behind ? next : next - 1;
  }
}

// Bisects: the first number in low..high for which the condition holds, or else `high`.
function firstWhere(low, high, condition) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (condition(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

async function inflateColumn(base64) {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) deflated[index] = text.charCodeAt(index);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());

  const count = planes.length / 4;
  const column = new Int32Array(count);
  for (let plane = 0; plane < 4; plane++) {
    for (let index = 0; index < count; index++) column[index] |= planes[plane * count + index] << (8 * plane);
  }
  return column;
}
