// Numbers as the timeline shows them. Times come in microseconds.

function timeUnit(microseconds) {
  if (microseconds >= 1000) return ["ms", 1000];
  return microseconds >= 1 ? ["µs", 1] : ["ns", 0.001];
}

function formatDuration(microseconds) {
  const [unit, scale] = timeUnit(microseconds);
  return `${Number((microseconds / scale).toPrecision(3))} ${unit}`;
}

// A moment, with just the digits that tell it from another that is a step away. `latest` decides the unit.
function formatMoment(microseconds, step, latest) {
  const [unit, scale] = timeUnit(Math.max(latest, 1));
  const digits = Math.max(0, Math.ceil(-Math.log10(step / scale) - 1e-9));
  return `${(microseconds / scale).toFixed(digits)} ${unit}`;
}

// The first of 1, 2, 5, 10, 20 and so on, at any power of ten, that is at least as large.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}
