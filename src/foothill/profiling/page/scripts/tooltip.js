// Describes the instruction under the pointer. Users' text is only ever set as text.

const tooltip = document.getElementById("tooltip");

function showTooltip(schedule, index, { clientX, clientY }) {
  const lane = schedule.laneOf(index);
  const call = schedule.callOf(index);
  const [start, end] = [schedule.start[index], schedule.end[index]];
  const bytes = schedule.bytes[index] ? ` · ${schedule.bytes[index].toLocaleString("en")} bytes` : "";
  const partners = schedule.races.filter((race) => race.includes(index)).map(([a, b]) => (a === index ? b : a));
  const mention = (other) => {
    const { name, place } = schedule.callOf(other);
    const { core, pipe } = schedule.laneOf(other);
    return `${name} on ${pipe}${core === lane.core ? "" : ` of ${core}`}, ${place}`;
  };

  const rows = [
    ["pipe", call.name],
    ["quiet", `${lane.pipe} of ${lane.core} · block ${schedule.block[index]} · ${call.place}`],
    ["code", call.source],
    ["", `Estimated ${formatDuration(end - start)}, from ${formatMoment(start, 0.001, end)} to ${formatMoment(end, 0.001, end)}${bytes}`],
    ["", schedule.awaited[index] >= 0 && `Waited for ${mention(schedule.awaited[index])}`],
    ...partners.map((other) => ["error", `Races with ${mention(other)}`]),
  ];
  const paragraph = ([className, textContent]) => Object.assign(document.createElement("p"), { className, textContent });
  tooltip.replaceChildren(...rows.filter(([, text]) => text).map(paragraph));
  tooltip.dataset.pipe = lane.pipe;
  tooltip.hidden = false;

  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const x = Math.max(4, Math.min(clientX + 14, document.documentElement.clientWidth - width - 4));
  const y = clientY + 18 + height < innerHeight ? clientY + 18 : clientY - height - 12;
  tooltip.style.translate = `${x}px ${y}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}
